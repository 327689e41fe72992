package io.pgstream.job.sql.script;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.pgstream.api.PgstreamSink;
import io.pgstream.job.sql.rows.ChangelogRows;
import io.pgstream.job.sql.rows.EventRows;
import io.pgstream.job.sql.scan.RowsOperator;
import io.pgstream.job.sql.scan.SharedReader;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.transformations.LegacySinkTransformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.transformations.SinkTransformation;

/**
 * Finishes the plan of a script that pgstream runs itself.
 *
 * <p>Flink names the state of a SQL operator by its place in the whole job, so that any added
 * statement would orphan the state of the others. Here it is named by its <em>group</em>: the
 * statements that are linked by a changelog or a shared step. An edit to a group's joins,
 * aggregates or sinks renames all of its state at once, and has its changelogs backfilled. Other
 * groups go on.
 *
 * <p>The names are in users' checkpoints, so the way that they are made never changes.
 */
@Internal
public final class ScriptPlan {
  private static final Pattern STATEFUL =
      Pattern.compile("(?!Lookup)\\w*(Join|Aggregate|Rank|Deduplicate|Match|Sort|Limit)\\w*");

  private ScriptPlan() {}

  public static void complete(StreamExecutionEnvironment env) {
    List<Transformation<?>> steps = stepsOf(env);
    List<SharedReader> readers = SharedReader.allIn(steps);
    // A script with no stream has no recorded plan version, so it keeps Flink's own names.
    if (!readers.isEmpty()
        && readers.stream().allMatch(reader -> reader.planVersion().namesState())) {
      Set<String> taken = new HashSet<>();
      groups(steps).forEach(group -> name(group, taken));
    }
    readers.forEach(reader -> env.addOperator(reader.deadLetters()));
    for (Transformation<?> step : env.getTransformations()) {
      if (step instanceof SinkTransformation<?, ?> writing
          && writing.getSink() instanceof PgstreamSink sink) {
        sink.requireTopic();
      }
    }
  }

  /** Each comes after its inputs. */
  private static List<Transformation<?>> stepsOf(StreamExecutionEnvironment env) {
    return env.getTransformations().stream()
        .<Transformation<?>>flatMap(step -> step.getTransitivePredecessors().stream())
        .distinct()
        .sorted(Comparator.comparingInt(Transformation::getId))
        .toList();
  }

  private static Collection<List<Transformation<?>>> groups(List<Transformation<?>> steps) {
    Map<Transformation<?>, Object> groupOf = new LinkedHashMap<>();
    for (Transformation<?> step : steps) {
      Object group = new Object();
      // What reads the stream, or any other source, links nothing: it keeps its place by itself.
      Set<Object> linked =
          step.getInputs().stream()
              .filter(
                  input ->
                      RowsOperator.of(step).isEmpty()
                          && !input.getInputs().isEmpty()
                          && RowsOperator.of(input)
                              .filter(rows -> rows.scan().maker() instanceof EventRows)
                              .isEmpty())
              .map(groupOf::get)
              .collect(Collectors.toSet());
      groupOf.replaceAll((member, former) -> linked.contains(former) ? group : former);
      groupOf.put(step, group);
    }
    return steps.stream()
        .collect(Collectors.groupingBy(groupOf::get, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  private static void name(List<Transformation<?>> group, Set<String> taken) {
    String digest =
        UUID.nameUUIDFromBytes(
                group.stream()
                    .flatMap(step -> shapeOf(step).stream())
                    .collect(joining("\n"))
                    .getBytes(UTF_8))
            .toString();
    for (Transformation<?> step : group) {
      Optional<RowsOperator<?>> rows = RowsOperator.of(step);
      if (rows.isPresent()
          && rows.get().scan().maker() instanceof ChangelogRows changelog
          && changelog.of().wantsExistingRows()) {
        rows.get().reader().setup().requireBackfill(changelog.of().table(), digest);
        // If a second backfill would double its rows, its own state makes the job stop and ask.
        step.setUid(step.getUid() + "-" + digest);
      } else if (step.getUid() == null && step instanceof PhysicalTransformation<?>) {
        // A sink keeps its pending commits, and another source its offsets, whatever lies between.
        String name =
            isSink(step) || step.getInputs().isEmpty() ? nameOf(step) : digest + "-" + nameOf(step);
        step.setUid(
            Stream.iterate(1, n -> n + 1)
                .map(n -> name + "-" + n)
                .filter(taken::add)
                .findFirst()
                .orElseThrow());
      }
    }
  }

  /** What its state depends on, if it has any. Filters, projections and aliases do not count. */
  private static Optional<String> shapeOf(Transformation<?> step) {
    String kind = nameOf(step);
    if (kind.equals("ChangelogNormalize") || kind.equals("SinkMaterializer")) {
      return Optional.of(kind + step.getOutputType());
    } else if (STATEFUL.matcher(kind).matches()) {
      return Optional.of(
          String.valueOf(step.getDescription()).replaceAll("^\\[\\d+]:| AS [\\w$]+", ""));
    }
    return RowsOperator.of(step)
        .map(
            rows ->
                rows.scan().maker() instanceof ChangelogRows changelog
                    ? changelog.of().table().key()
                    : "")
        .or(() -> Optional.of(kind).filter(any -> isSink(step)));
  }

  private static boolean isSink(Transformation<?> step) {
    return step instanceof SinkTransformation<?, ?> || step instanceof LegacySinkTransformation<?>;
  }

  /** Without the number that the planner adds, which depends on all that it has planned before. */
  private static String nameOf(Transformation<?> step) {
    return step.getName().replaceAll("\\[\\d+]:?|\\(.*", "");
  }
}
