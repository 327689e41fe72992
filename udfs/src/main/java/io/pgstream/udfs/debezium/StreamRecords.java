package io.pgstream.udfs.debezium;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.udfs.change.Heartbeat;
import io.pgstream.udfs.change.LogicalMessage;
import io.pgstream.udfs.format.TransactionOrder;
import io.pgstream.udfs.value.TypeTree;
import java.util.HexFormat;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Debezium's records that are no table's: heartbeats and logical messages. */
final class StreamRecords {
  private final String name;
  private final String heartbeatTopic;
  private final SourceBlock source;
  private final Encoding content;
  private final ConnectSchema messageSchema;

  StreamRecords(DebeziumOptions options, SourceBlock.Connector connector) {
    name = connector.name();
    heartbeatTopic = options.get("topic.heartbeat.prefix") + "." + name;
    source = new SourceBlock(connector, "", "", false);
    content = new Encodings(options, new TypeTree(Map.of())).binary();
    messageSchema = EnvelopeSchema.ofMessage(content.schema());
  }

  DebeziumRecord of(Heartbeat beat) {
    long millis = beat.commit().millis();
    return DebeziumRecord.of(
        "heartbeat-" + millis,
        beat.commit(),
        heartbeatTopic,
        0,
        new ConnectRecord(EnvelopeSchema.HEARTBEAT_KEY, ConnectValue.struct(ConnectValue.of(name))),
        new ConnectRecord(
            EnvelopeSchema.HEARTBEAT_VALUE, ConnectValue.struct(ConnectValue.of(millis))));
  }

  DebeziumRecord of(LogicalMessage message, @Nullable TransactionOrder order) {
    ConnectValue prefix = ConnectValue.of(message.prefix());
    byte[] asBytea = ("\\x" + HexFormat.of().formatHex(message.content())).getBytes(UTF_8);
    return DebeziumRecord.of(
        Long.toHexString(message.lsn()) + "-message",
        message.commit(),
        name + ".message",
        null,
        new ConnectRecord(EnvelopeSchema.MESSAGE_KEY, ConnectValue.struct(prefix)),
        new ConnectRecord(
            messageSchema,
            ConnectValue.struct(
                ConnectValue.of("m"),
                ConnectValue.of(System.currentTimeMillis()),
                source.of(message),
                Transactions.block(order),
                ConnectValue.struct(prefix, content.reader().read(asBytea, 0, asBytea.length)))));
  }
}
