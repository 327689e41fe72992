package io.pgstream.udfs.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.change.Column;
import io.pgstream.udfs.change.Commit;
import io.pgstream.udfs.change.Definition;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.change.Subscription;
import io.pgstream.udfs.change.Table;
import io.pgstream.udfs.debezium.DebeziumOptions;
import io.pgstream.udfs.debezium.EnvelopeSchema;
import io.pgstream.udfs.debezium.Struct;
import io.pgstream.udfs.json.JsonBuffer;
import io.pgstream.udfs.value.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One subscription in Debezium's format, bound to one version of its table. */
final class DebeziumRule implements Rule {
  private static final BitSet NONE = new BitSet();

  private final JsonBuffer out = new JsonBuffer();
  private final Subscription subscription;
  private final DebeziumOptions options;
  private final String tableName;
  private final String name;
  private final boolean backfill;
  private final Selector selector;
  private final EventIds ids;
  private final Struct key;
  private final Struct value;
  private final String keyOpening;
  private final byte[] valueOpening;
  private final byte[] sourceStart;
  private final byte[] sourceDatabase;
  private final byte[] sourceTable;

  DebeziumRule(
      Table table, Definition definition, Subscription subscription, StreamSettings settings) {
    this.subscription = subscription;
    options = settings.debezium();
    tableName = table.qualifiedName();
    name = (settings.name() + "." + tableName).replaceAll("[^A-Za-z0-9._-]", "_");
    backfill = definition.backfill() != null;
    List<Header> context =
        List.of(
            context("connectorLogicalName", settings.name()),
            context("taskId", "0"),
            context("connectorName", "postgresql"),
            context("runId", settings.runId()));
    selector =
        new Selector(
            table,
            definition,
            subscription,
            definition.debeziumKey(),
            new Route(name, null, context, null));
    ids = new EventIds(table, definition, subscription);
    key = new Struct(table, definition, options, definition.debeziumKey());
    value =
        new Struct(
            table,
            definition,
            options,
            table.columns().stream().map(Column::name).filter(subscription::includes).toList());
    keyOpening = keyOpening(NONE);
    valueOpening = valueOpening(NONE);
    sourceStart =
        out.raw(",\"source\":{")
            .field("version")
            .string(settings.version())
            .field("connector")
            .string("postgresql")
            .field("name")
            .string(settings.name())
            .field("ts_ms")
            .take();
    sourceDatabase =
        out.raw(",\"snapshot\":")
            .string(backfill ? "incremental" : "false")
            .field("db")
            .string(settings.database())
            .field("sequence")
            .take();
    sourceTable =
        out.raw(",\"schema\":").string(table.schema()).field("table").string(table.name()).take();
  }

  private static Header context(String name, String value) {
    return new Header("__debezium.context." + name, value.getBytes(UTF_8));
  }

  private String keyOpening(BitSet asText) {
    return key.schema(asText).required().named(name + ".Key").opening();
  }

  private byte[] valueOpening(BitSet asText) {
    return EnvelopeSchema.of(name, value.schema(asText)).opening().getBytes(UTF_8);
  }

  @Override
  public List<Part> route(Change change) {
    Route route = selector.route(change);
    if (route == null || change.operation() == Operation.TRUNCATE) {
      return Part.whole(route);
    }
    byte[] newKey = key(change.row());
    Route keyed = keyed(route, newKey);
    if (route.failure() != null || change.operation() == Operation.INSERT) {
      return Part.whole(keyed);
    } else if (change.operation() == Operation.DELETE) {
      return deletion(Part.Kind.WHOLE, keyed);
    }
    byte[] oldKey = key(requireNonNull(change.oldRow()));
    if (oldKey == null || newKey == null || Arrays.equals(oldKey, newKey)) {
      return Part.whole(keyed);
    }
    List<Part> parts =
        new ArrayList<>(
            deletion(
                Part.Kind.DELETE,
                keyed(route, oldKey).withHeader("__debezium.newkey", Struct.asHeader(newKey))));
    parts.add(
        new Part(Part.Kind.CREATE, keyed.withHeader("__debezium.oldkey", Struct.asHeader(oldKey))));
    return parts;
  }

  private List<Part> deletion(Part.Kind kind, Route route) {
    return options.tombstones()
        ? List.of(new Part(kind, route), new Part(Part.Kind.TOMBSTONE, route))
        : List.of(new Part(kind, route));
  }

  /** The key's payload, which is all of it unless schemas are on. */
  private byte @Nullable [] key(Row row) {
    if (key.isEmpty()) {
      return null;
    }
    return key.write(row, new BitSet(), out).take();
  }

  private Route keyed(Route route, byte @Nullable [] json) {
    if (route.key() != null || json == null) {
      return route;
    }
    byte[] payload = Struct.asKey(json);
    return route.withKey(
        options.schemas() ? out.raw(keyOpening).raw(payload).raw('}').take() : payload);
  }

  @Override
  public Event build(Change change, Part part, @Nullable String transaction) {
    String id =
        part.kind() == Part.Kind.WHOLE
            ? ids.of(change)
            : ids.of(change) + '-' + part.kind().name().toLowerCase(Locale.ROOT);
    Event.Origin origin =
        new Event.Origin(subscription.key(), tableName, change.operation(), change.commit());
    if (part.kind() == Part.Kind.TOMBSTONE) {
      return new Event(id, part.route(), null, origin);
    }
    BitSet asText = new BitSet();
    rows(change, part.kind(), asText);
    if (options.schemas() && !asText.isEmpty()) {
      // Both rows share one schema.
      rows(change, part.kind(), asText);
    }
    source(change);
    Instant now = Instant.now();
    long nanos = now.getEpochSecond() * 1_000_000_000 + now.getNano();
    out.raw(",\"transaction\":")
        .raw(requireNonNullElse(transaction, "null"))
        .raw(",\"op\":\"")
        .raw(letter(change, part.kind()));
    out.raw("\",\"ts_ms\":")
        .number(nanos / 1_000_000)
        .raw(",\"ts_us\":")
        .number(nanos / 1000)
        .raw(",\"ts_ns\":")
        .number(nanos);
    return new Event(id, part.route(), out.raw(options.schemas() ? "}}" : "}").take(), origin);
  }

  private void rows(Change change, Part.Kind kind, BitSet asText) {
    out.truncate(0);
    if (options.schemas()) {
      out.raw(asText.isEmpty() ? valueOpening : valueOpening(asText));
    }
    value.write(kind == Part.Kind.CREATE ? null : change.oldRow(), asText, out.raw("{\"before\":"));
    value.write(kind == Part.Kind.DELETE ? null : change.newRow(), asText, out.raw(",\"after\":"));
  }

  private void source(Change change) {
    Commit commit = change.commit();
    out.raw(sourceStart).number(commit.millis()).raw(sourceDatabase).raw("\"[");
    out.raw(commit.previousEnd() == 0 ? "null" : "\\\"" + commit.previousEnd() + "\\\"")
        .raw(",\\\"")
        .number(change.lsn())
        .raw("\\\"]\"");
    out.raw(",\"ts_us\":")
        .number(commit.micros())
        .raw(",\"ts_ns\":")
        .number(commit.micros() * 1000)
        .raw(sourceTable);
    if (backfill) {
      out.raw(",\"txId\":null,\"lsn\":null");
    } else {
      out.raw(",\"txId\":").number(commit.xid()).raw(",\"lsn\":").number(change.lsn());
    }
    out.raw(",\"xmin\":null,\"origin\":null,\"origin_lsn\":null}");
  }

  private char letter(Change change, Part.Kind kind) {
    if (backfill || kind != Part.Kind.WHOLE) {
      return backfill ? 'r' : kind == Part.Kind.DELETE ? 'd' : 'c';
    }
    return switch (change.operation()) {
      case INSERT -> 'c';
      case UPDATE -> 'u';
      case DELETE -> 'd';
      case TRUNCATE -> 't';
    };
  }

  @Override
  public boolean covers(Operation operation) {
    return subscription.operations().contains(operation);
  }

  @Override
  public boolean isCounted() {
    return options.transactions() && !backfill;
  }
}
