package io.pgstream.local.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import io.pgstream.event.Event;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.install.Installer;
import io.pgstream.job.postgres.pgoutput.Message;
import io.pgstream.job.postgres.pgoutput.Pgoutput;
import io.pgstream.local.LocalPostgres;
import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.expression.Expression;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.json.JsonFields;
import io.pgstream.udfs.json.JsonText;
import io.pgstream.udfs.rule.Rule;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

/** JMH, on an UPDATE and a definition that Postgres supplies. It runs only when asked for. */
@EnabledIfSystemProperty(named = "jmh", matches = "true")
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class HotPathIT {
  private static final JsonFactory JACKSON = new JsonFactory();
  private static final byte[] NEW = "new".getBytes(UTF_8);

  private byte[] message;
  private Change change;
  private Rule plain;
  private Rule debezium;
  private PendingRecord record;
  private List<Expression> expressions;
  private byte[] envelope;
  private final JsonBuffer out = new JsonBuffer();

  @Test
  void measure() throws Exception {
    assertThat(
            new Runner(
                    new OptionsBuilder()
                        .include(getClass().getSimpleName())
                        .forks(1)
                        // A heap that is still growing would have the kernel's page faults
                        // measured.
                        .jvmArgs(
                            "-XX:+UseParallelGC", "-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch")
                        .warmupIterations(4)
                        .warmupTime(TimeValue.seconds(1))
                        .measurementIterations(10)
                        .measurementTime(TimeValue.seconds(1))
                        .shouldFailOnError(true)
                        .build())
                .run())
        .hasSize(6);
  }

  @Setup
  public void captureAnUpdate() throws Exception {
    try (LocalPostgres postgres = LocalPostgres.start();
        Database database = Database.openAsApplication(postgres.config("postgres"))) {
      Backlog backlog = Backlog.of(10, 10);
      backlog.createTables(database);
      new Installer(database, 1).install();
      database.execute(
          "select pgstream.set_subscriptions(1, ?::jsonb)",
          Stream.of(Pgstream.PLAIN, Pgstream.DEBEZIUM_FORMAT, Pgstream.EXTENDED)
              .map(
                  each ->
                      "{\"key\": \"%s\", \"table_name\": \"t0\", \"operation\": \"ALL\"%s}"
                          .formatted(
                              each.name(),
                              each.subscription().isEmpty() ? "" : "," + each.subscription()))
              .toList()
              .toString());
      backlog.write(database);
      List<byte[]> log =
          database.list(
              row -> row.getBytes(1),
              "select data from pg_logical_slot_peek_binary_changes('pgstream_1', null, null, 'proto_version', '1', 'publication_names', 'pgstream_1')");
      message = last(log, 'U');
      Message.Relation relation =
          (Message.Relation) Pgoutput.parse(ByteBuffer.wrap(last(log, 'R')), 0);
      bind(
          new Table(
              relation.oid(),
              "public",
              "t0",
              relation.columns(),
              database.text("select definition from pgstream.definitions"),
              "{}"));
    }
  }

  private static byte[] last(List<byte[]> log, char type) {
    return log.stream()
        .filter(bytes -> bytes[0] == type)
        .reduce((earlier, later) -> later)
        .orElseThrow();
  }

  private void bind(Table table) {
    Message.Write write = (Message.Write) decoder();
    change =
        new Change(
            table.oid(),
            write.operation(),
            write.oldRow(),
            write.newRow(),
            new Commit(1L << 32, System.currentTimeMillis() * 1000, 1000, 1),
            0,
            0,
            true);
    Definition definition = Definition.of(table);
    List<String> keys = definition.subscriptions().stream().map(Subscription::key).toList();
    List<Rule> rules = Rule.compile(table, StreamSettings.ofTopic("events"));
    plain = rules.get(keys.indexOf(Pgstream.PLAIN.name()));
    debezium = rules.get(keys.indexOf(Pgstream.DEBEZIUM_FORMAT.name()));
    record = plain.route(change).get(0);
    envelope = envelope().value();
    expressions =
        definition
            .subscriptions()
            .get(keys.indexOf(Pgstream.EXTENDED.name()))
            .expressions()
            .stream()
            .map(compiled -> Expression.bind(compiled, table, definition.types()))
            .toList();
  }

  @Benchmark
  public Message decoder() {
    return Pgoutput.parse(ByteBuffer.wrap(message), 0);
  }

  /** The filter and the three extensions. */
  @Benchmark
  public byte[] evaluator() {
    expressions.forEach(expression -> expression.write(change, out));
    return out.take();
  }

  @Benchmark
  public Event envelope() {
    return plain.build(change, record);
  }

  @Benchmark
  public Event debeziumEnvelope() {
    return debezium.build(change, record);
  }

  /** What Flink SQL does with each event: finds the new row, and where each of its values is. */
  @Benchmark
  public long scanner() {
    long bytes = 0;
    for (JsonFields fields = JsonText.of(envelope).get(NEW).fields(); fields.next(); ) {
      bytes += fields.value().to() - fields.value().from();
    }
    return bytes;
  }

  /** The same, with Jackson's streaming parser. */
  @Benchmark
  public long scannerByJackson() throws IOException {
    long bytes = 0;
    try (JsonParser parser = JACKSON.createParser(envelope)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        while (name.equals("new") && parser.nextFieldName() != null) {
          parser.nextToken();
          long from = parser.currentTokenLocation().getByteOffset();
          parser.skipChildren().finishToken();
          bytes += parser.currentLocation().getByteOffset() - from;
        }
        parser.skipChildren();
      }
    }
    return bytes;
  }
}
