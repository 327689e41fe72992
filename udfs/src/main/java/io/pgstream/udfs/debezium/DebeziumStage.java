package io.pgstream.udfs.debezium;

import static java.util.Objects.requireNonNull;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.udfs.change.Heartbeat;
import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.change.LogicalMessage;
import io.pgstream.udfs.change.RowSchema;
import io.pgstream.udfs.change.TakeOverOffset;
import io.pgstream.udfs.change.TransactionEnd;
import io.pgstream.udfs.format.PendingRecord;
import io.pgstream.udfs.format.StreamSettings;
import io.pgstream.udfs.format.StreamStage;
import io.pgstream.udfs.format.TransactionOrder;
import io.pgstream.udfs.value.RowLimit;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's transaction metadata, heartbeats and logical messages, and Connect's plugins, which
 * can change a record's topic and key. After a take-over it drops what Debezium has already sent.
 */
final class DebeziumStage implements StreamStage {
  /** What the transaction metadata counts logical messages as. */
  private static final String MESSAGES = "LOGICAL_DECODING_MESSAGE";

  private final StreamSettings settings;
  private final DebeziumOptions options;
  private final TakeOverOffset takeOver;
  private final Transactions transactions;
  private final StreamRecords streamRecords;
  private final @Nullable ConnectPlugins plugins;
  private final DebeziumOutput events;
  private final Output out;

  DebeziumStage(StreamSettings settings, Map<String, Long> restored, Output out) {
    this.settings = settings;
    this.out = out;
    options = DebeziumOptions.of(settings);
    takeOver = settings.takeOverOffset();
    transactions = new Transactions(settings.name(), options.transactions() ? restored : Map.of());
    streamRecords = new StreamRecords(options, SourceBlock.Connector.of(settings));
    plugins = options.hasPlugins() ? ConnectPlugins.open(options) : null;
    events = new DebeziumOutput(options, plugins);
  }

  @Override
  public @Nullable Step stepFor(RowSchema schema) {
    boolean isLive = requireNonNull(schema.logged()).definition().backfill() == null;
    boolean isCounted = isLive && options.transactions();
    if (plugins == null && !isCounted && takeOver.equals(TakeOverOffset.NONE)) {
      return null;
    }
    DebeziumEncoder forPlugins = plugins == null ? null : new DebeziumEncoder(schema, settings);
    return (change, records, withoutValue, pass) -> {
      for (int place = 0; place < records.size(); place++) {
        PendingRecord record = records.get(place);
        // What Debezium has sent is still counted, so that the transaction's numbers go on from
        // its.
        if (isCounted && record.kind() != PendingRecord.Kind.TOMBSTONE) {
          record =
              new PendingRecord(
                  record.kind(), record.route(), count(change.change(), schema.qualifiedName()));
        }
        if (isLive && takeOver.hasSent(change.change(), place)) {
          continue;
        } else if (forPlugins == null) {
          pass.accept(record);
          continue;
        }
        Event event = withoutValue.apply(record);
        DebeziumRecord structured =
            forPlugins.structured(event.id(), event.origin(), change.change(), record);
        Failure failure = record.route().failure();
        out.add(
            failure == null ? events.event(structured) : events.failed(structured, failure), false);
      }
    };
  }

  @Override
  public void accept(LogItem item) {
    if (item instanceof TransactionEnd end && transactions.isOpen()) {
      send(end, transactions.end(end));
    } else if (item instanceof LogicalMessage message) {
      send(message);
    } else if (item instanceof Heartbeat beat) {
      out.add(events.event(streamRecords.of(beat)), true);
    }
  }

  private void send(LogicalMessage message) {
    boolean isCounted = options.transactions() && message.commit().xid() != 0;
    DebeziumRecord record = streamRecords.of(message, isCounted ? count(message, MESSAGES) : null);
    if (!message.isTooLarge()) {
      send(message, record);
    } else if (!takeOver.hasSent(message, 0)) {
      // Past the plugins, which would be shown a content that the message did not have.
      Event event = requireNonNull(new DebeziumOutput(options, null).event(record));
      out.add(
          event
              .withValue(null)
              .withFailure(new Failure(Failure.Code.LARGE_VALUE, RowLimit.ofMessage())),
          false);
    }
  }

  private void send(LogItem item, DebeziumRecord record) {
    if (!takeOver.hasSent(item, 0)) {
      out.add(events.event(record), transactions.isBoundary(record));
    }
  }

  private TransactionOrder count(LogItem item, String table) {
    if (!transactions.isOpen()) {
      send(item, transactions.begin(item));
    }
    return transactions.count(item, table);
  }

  @Override
  public Map<String, Long> state() {
    return transactions.counts();
  }

  @Override
  public void close() {
    if (plugins != null) {
      plugins.close();
    }
  }
}
