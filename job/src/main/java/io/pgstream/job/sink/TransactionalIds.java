package io.pgstream.job.sink;

import io.pgstream.job.postgres.Run;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What a sink's transactional ids start with.
 *
 * @param family tells the sink from every other
 * @param generations of each stream that the job reads; one rises at its stream's recovery
 */
public record TransactionalIds(String family, List<Integer> generations) implements Serializable {
  public static TransactionalIds of(Run run) {
    return new TransactionalIds(run.transactionalIdRoot(), List.of(run.generation()));
  }

  public String prefix() {
    return family
        + "-g"
        + generations.stream().map(String::valueOf).collect(Collectors.joining("."));
  }

  /** Once each of its streams is recovered, it no longer matters what became of a transaction. */
  boolean isFromBeforeRecovery(String id) {
    if (!id.startsWith(family + "-g")) {
      return false;
    }
    String[] then = id.substring(family.length() + 2).split("-", 2)[0].split("\\.", -1);
    return IntStream.range(0, Math.min(then.length, generations.size()))
        .allMatch(i -> Integer.parseInt(then[i]) != generations.get(i));
  }
}
