package io.pgstream.local.bench;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How much to run. */
record Plan(int rounds, double scale, List<Pattern> only) {
  /** In whole tens, since a backlog's mix repeats every ten changes. */
  int scaled(int size) {
    return Math.max(1, (int) Math.round(size * scale / 10)) * 10;
  }

  boolean includes(String contender) {
    return only.isEmpty() || only.stream().anyMatch(pattern -> pattern.matcher(contender).find());
  }

  List<Contender> among(Contender... contenders) {
    return Stream.of(contenders).filter(contender -> includes(contender.name())).toList();
  }
}
