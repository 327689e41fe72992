package io.pgstream.job.sql.scan;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** Names for operators that the same script gives again. */
@Internal
public final class Uids {
  private Uids() {}

  /** The name, with a number after it if the job already has a uid of that name and suffix. */
  public static String unique(StreamExecutionEnvironment env, String name, String suffix) {
    Set<String> taken =
        env.getTransformations().stream().map(Transformation::getUid).collect(Collectors.toSet());
    return Stream.iterate(1, uses -> uses + 1)
        .map(uses -> uses == 1 ? name : name + "-" + uses)
        .filter(candidate -> !taken.contains(candidate + suffix))
        .findFirst()
        .orElseThrow();
  }
}
