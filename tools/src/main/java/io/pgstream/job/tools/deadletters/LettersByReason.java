package io.pgstream.job.tools.deadletters;

import io.pgstream.udfs.json.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;

/** Counts letters by reason, and keeps the particulars of the first few. */
@Internal
public final class LettersByReason {
  private static final int MAX_GROUPS = 100;
  private static final int LISTED = 20;

  public record Group(String reason, AtomicLong count, List<Json> first) {}

  private final Map<String, Group> groups = new HashMap<>();

  public void add(DeadLetterRecord letter) {
    // Reasons that differ only in the size or the value that they quote are one.
    String reason =
        letter
            .reason()
            .replaceFirst("^it is \\d+ bytes(.*)", "it is too large$1 bytes")
            .replaceFirst(": \".*\"$", "");
    Group group =
        groups.computeIfAbsent(
            groups.size() < MAX_GROUPS || groups.containsKey(reason) ? reason : "other reasons",
            name -> new Group(name, new AtomicLong(), new ArrayList<>()));
    if (group.count().incrementAndGet() <= LISTED) {
      Map<String, Json> fields = new LinkedHashMap<>();
      Stream.of("id", "subscription", "table", "topic", "key", "code", "reason")
          .forEach(name -> fields.put(name, letter.json().get(name)));
      fields.put("time", new Json.Str(Instant.ofEpochMilli(letter.millis()).toString()));
      group.first().add(new Json.Obj(fields));
    }
  }

  public long total() {
    return groups.values().stream().mapToLong(group -> group.count().get()).sum();
  }

  /** The largest first. */
  public List<Group> groups() {
    return groups.values().stream()
        .sorted(
            Comparator.<Group>comparingLong(group -> -group.count().get())
                .thenComparing(Group::reason))
        .toList();
  }
}
