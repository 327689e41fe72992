package io.pgstream.udfs.debezium;

import java.util.List;
import org.apache.flink.annotation.Internal;

/** The schemas of the parts of Debezium's records that are the same for every table. */
@Internal
public final class EnvelopeSchema {
  private static final ConnectSchema STRING = ConnectSchema.of("string");
  private static final ConnectSchema LONG = ConnectSchema.of("int64");

  private static final ConnectSchema SOURCE =
      ConnectSchema.struct(
              List.of(
                  STRING.required().field("version"),
                  STRING.required().field("connector"),
                  STRING.required().field("name"),
                  LONG.required().field("ts_ms"),
                  STRING
                      .named("io.debezium.data.Enum", 1)
                      .parameter(
                          "allowed",
                          "true,first,first_in_data_collection,last_in_data_collection,last,false,incremental")
                      .withDefault(ConnectValue.of("false"))
                      .field("snapshot"),
                  STRING.required().field("db"),
                  STRING.field("sequence"),
                  LONG.field("ts_us"),
                  LONG.field("ts_ns"),
                  STRING.required().field("schema"),
                  STRING.required().field("table"),
                  LONG.field("txId"),
                  LONG.field("lsn"),
                  LONG.field("xmin"),
                  STRING.field("origin"),
                  LONG.field("origin_lsn")))
          .required()
          .named("io.debezium.connector.postgresql.Source", 1);

  private static final ConnectSchema BLOCK =
      ConnectSchema.struct(
              List.of(
                  STRING.required().field("id"),
                  LONG.required().field("total_order"),
                  LONG.required().field("data_collection_order")))
          .named("event.block", 1);

  public static final ConnectSchema TRANSACTION_KEY =
      ConnectSchema.struct(List.of(STRING.required().field("id")))
          .required()
          .named("io.debezium.connector.common.TransactionMetadataKey", 1);

  public static final ConnectSchema TRANSACTION_VALUE =
      ConnectSchema.struct(
              List.of(
                  STRING.required().field("status"),
                  STRING.required().field("id"),
                  LONG.field("event_count"),
                  ConnectSchema.array(
                          ConnectSchema.struct(
                                  List.of(
                                      STRING.required().field("data_collection"),
                                      LONG.required().field("event_count")))
                              .named("event.collection", 1))
                      .field("data_collections"),
                  LONG.required().field("ts_ms")))
          .required()
          .named("io.debezium.connector.common.TransactionMetadataValue", 1);

  static final ConnectSchema HEARTBEAT_KEY =
      ConnectSchema.struct(List.of(STRING.required().field("serverName")))
          .required()
          .named("io.debezium.connector.common.ServerNameKey", 1);

  static final ConnectSchema HEARTBEAT_VALUE =
      ConnectSchema.struct(List.of(LONG.required().field("ts_ms")))
          .required()
          .named("io.debezium.connector.common.Heartbeat", 1);

  static final ConnectSchema MESSAGE_KEY =
      ConnectSchema.struct(List.of(STRING.field("prefix")))
          .required()
          .named("io.debezium.connector.postgresql.MessageKey", 1);

  private EnvelopeSchema() {}

  static ConnectSchema ofMessage(ConnectSchema content) {
    return ConnectSchema.struct(
            List.of(
                STRING.required().field("op"),
                LONG.field("ts_ms"),
                SOURCE.field("source"),
                BLOCK.field("transaction"),
                ConnectSchema.struct(List.of(STRING.field("prefix"), content.field("content")))
                    .required()
                    .named("io.debezium.connector.postgresql.Message", 1)
                    .field("message")))
        .required()
        .named("io.debezium.connector.postgresql.MessageValue", 1);
  }

  public static ConnectSchema of(String name, ConnectSchema columns) {
    ConnectSchema row = columns.named(name + ".Value");
    return ConnectSchema.struct(
            List.of(
                row.field("before"),
                row.field("after"),
                SOURCE.field("source"),
                BLOCK.field("transaction"),
                STRING.required().field("op"),
                LONG.field("ts_ms"),
                LONG.field("ts_us"),
                LONG.field("ts_ns")))
        .required()
        .named(name + ".Envelope", 2);
  }
}
