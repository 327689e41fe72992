package io.pgstream.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.udfs.debezium.ConnectPlugins;
import io.pgstream.udfs.debezium.ConnectRecord;
import io.pgstream.udfs.debezium.ConnectValue;
import io.pgstream.udfs.debezium.DebeziumRecord;
import io.pgstream.udfs.json.InvalidValueException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.HeaderConverter;
import org.jspecify.annotations.Nullable;

/**
 * Does with a record what a Connect worker does: the transforms in their order, and then the
 * converters.
 */
public final class Chain implements ConnectPlugins {
  /** Consumers read it as text, whatever the converter. */
  private static final String BACKFILL = "pgstream-backfill";

  private final ConnectData data = new ConnectData();
  private final List<Stage> stages;
  private final Converter keys;
  private final Converter values;
  private final HeaderConverter headers;
  private String lastId = "";
  private ConnectHeaders lastHeaders = new ConnectHeaders();

  public Chain(Map<String, String> options) {
    PluginSettings settings = new PluginSettings(options);
    ClassLoader former = enter();
    try {
      stages =
          settings.aliases("transforms").stream().map(alias -> Stage.of(alias, settings)).toList();
      keys =
          settings.create(
              "key.converter",
              Converter.class,
              made -> made.configure(settings.under("key.converter"), true));
      values =
          settings.create(
              "value.converter",
              Converter.class,
              made -> made.configure(settings.under("value.converter"), false));
      Map<String, Object> forHeaders = settings.under("header.converter");
      forHeaders.put("converter.type", "header");
      headers =
          settings.create(
              "header.converter", HeaderConverter.class, made -> made.configure(forHeaders));
    } finally {
      Thread.currentThread().setContextClassLoader(former);
    }
  }

  /** Plugins find classes through their thread. Returns the loader to put back. */
  private static ClassLoader enter() {
    ClassLoader former = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(Chain.class.getClassLoader());
    return former;
  }

  @Override
  public @Nullable Event apply(DebeziumRecord ours) {
    ClassLoader former = enter();
    try {
      SourceRecord record = sourceRecord(ours);
      for (Stage stage : stages) {
        try {
          record = stage.apply(record);
        } catch (RuntimeException e) {
          throw PluginFailures.ofTransform(stage.alias(), e);
        }
        if (record == null) {
          return null;
        }
      }
      return converted(record, ours);
    } finally {
      Thread.currentThread().setContextClassLoader(former);
    }
  }

  private SourceRecord sourceRecord(DebeziumRecord ours) {
    try {
      SchemaAndValue key = data.of(ours.key());
      SchemaAndValue value = data.of(ours.value());
      ConnectHeaders all = new ConnectHeaders();
      for (Map.Entry<String, ConnectRecord> header : ours.headers()) {
        if (!header.getKey().equals(BACKFILL)) {
          all.add(header.getKey(), data.of(header.getValue()));
        }
      }
      // Debezium's tombstone shares its delete's headers, and so has those that a transform has
      // added.
      if (ours.value() == null
          && ours.id().equals(lastId.replaceFirst("-delete$", "") + "-tombstone")) {
        all = lastHeaders;
      }
      lastId = ours.id();
      lastHeaders = all;
      return new SourceRecord(
          Map.of(),
          Map.of(),
          ours.topic(),
          ours.partition(),
          key.schema(),
          key.value(),
          value.schema(),
          value.value(),
          null,
          all);
    } catch (RuntimeException e) {
      throw new InvalidValueException(
          "it does not fit Connect's schema: " + PluginFailures.withoutValues(e));
    }
  }

  private Event converted(SourceRecord record, DebeziumRecord ours) {
    String topic = record.topic();
    if (!ours.hasUsualSchema() && !(values instanceof JsonConverter)) {
      // A registry would take that schema for the table's next version, or refuse it for ever.
      throw new InvalidValueException(
          "a value does not fit its column's type in Debezium's schema");
    } else if (topic == null
        || requireNonNullElse(record.kafkaPartition(), 0) < 0
        || requireNonNullElse(record.timestamp(), 0L) < 0) {
      throw new InvalidValueException(
          "the transforms gave it no topic, or a negative partition or time");
    }
    Headers sent = new RecordHeaders();
    String step = "header.converter";
    byte[] key;
    byte[] value;
    try {
      record
          .headers()
          .forEach(
              header ->
                  sent.add(
                      header.key(),
                      headers.fromConnectHeader(
                          topic, header.key(), header.schema(), header.value())));
      step = "key.converter";
      key = keys.fromConnectData(topic, sent, record.keySchema(), record.key());
      step = "value.converter";
      value = values.fromConnectData(topic, sent, record.valueSchema(), record.value());
    } catch (RuntimeException e) {
      throw PluginFailures.ofConverter(step, e);
    }
    List<Header> all = new ArrayList<>();
    for (var header : sent.remove(Header.ID)) {
      all.add(new Header(header.key(), header.value()));
    }
    for (Map.Entry<String, ConnectRecord> header : ours.headers()) {
      if (header.getKey().equals(BACKFILL)
          && header.getValue().value() instanceof ConnectValue.Text id) {
        all.add(new Header(BACKFILL, id.string().getBytes(UTF_8)));
      }
    }
    return new Event(ours.id(), topic, key, all, value, null, ours.origin())
        .placed(record.kafkaPartition(), record.timestamp());
  }

  @Override
  public void close() {
    Stream.concat(stages.stream(), Stream.of(keys, values, headers))
        .forEach(plugin -> Utils.closeQuietly(plugin, "a plugin"));
  }
}
