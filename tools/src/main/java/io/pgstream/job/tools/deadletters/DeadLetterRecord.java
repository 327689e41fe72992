package io.pgstream.job.tools.deadletters;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.event.Header;
import io.pgstream.event.Origin;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.store.LetterSignature;
import io.pgstream.job.sink.kafka.TopicReader;
import io.pgstream.udfs.change.Operation;
import io.pgstream.udfs.format.DeadLetter;
import io.pgstream.udfs.format.DecodedRecord;
import io.pgstream.udfs.format.Format;
import io.pgstream.udfs.format.Formats;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.route.Route;
import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record of the dead-letter topic.
 *
 * @param millis when it was written
 * @param event its payload, taken apart
 */
@Internal
public record DeadLetterRecord(
    String id, long millis, Json json, DecodedRecord event, ConsumerRecord<byte[], byte[]> record) {
  private static final Pattern POSITION =
      Pattern.compile("(\\p{XDigit}{1,16})-(\\d{1,18})-\\p{XDigit}{8}-.*");

  /** As the changes were made, whichever partitions their letters are in. */
  static final Comparator<DeadLetterRecord> IN_ORDER =
      Comparator.<DeadLetterRecord, String>comparing(
              letter -> requireNonNullElse(positionOf(letter.id()), ""))
          .thenComparingLong(letter -> letter.event().millis());

  static DeadLetterRecord of(String id, ConsumerRecord<byte[], byte[]> record) {
    Json json = Json.ofRecord(record.value());
    return new DeadLetterRecord(
        id,
        record.timestamp(),
        json,
        Formats.decode(json.get("payload"), record.timestamp()),
        record);
  }

  /**
   * A letter's key is its event's id, which an event that was routed to the topic need not have.
   */
  boolean isFromTheJob(LetterSignature signature) {
    return id.equals(TopicReader.header(record, Header.ID))
        && signature.accepts(
            id, record.value(), millis, TopicReader.header(record, LetterSignature.HEADER));
  }

  /** For an event from the log, a text that sorts as its place there does. */
  static @Nullable String positionOf(String id) {
    Matcher parts = POSITION.matcher(id);
    return parts.matches()
        ? String.format(Locale.ROOT, "%16s%18s", parts.group(1), parts.group(2))
        : null;
  }

  /** Empty unless it is from the log. */
  Optional<Lsn> commit() {
    Matcher parts = POSITION.matcher(id);
    return parts.matches()
        ? Optional.of(new Lsn(Long.parseUnsignedLong(parts.group(1), 16)))
        : Optional.empty();
  }

  /** A letter that was stored with no code has only its reason. */
  Failure.Code code() {
    return Failure.Code.named(json.get("code").textOrNull())
        .orElseGet(() -> Failure.ofReason(reason()).code());
  }

  /** Null if the letter does not say. */
  @Nullable Operation operation() {
    return event.operation() != null
        ? event.operation()
        : Operation.named(json.get("operation").textOrNull());
  }

  /** Its payload as that format reads it, if the payload is whole and that format wrote it. */
  Optional<DecodedRecord> payloadIn(Format format) {
    return event.source() != null
        ? Optional.of(event)
            .filter(decoded -> format.equals(requireNonNull(decoded.source()).format()))
        : isWhole() && format.name().equals(json.get("format").textOrNull())
            ? format.decode(json.get("payload"), DecodedRecord.millisOf(json.get("timestamp"), 0))
            : Optional.empty();
  }

  /** Null for a manual event. */
  public @Nullable String subscription() {
    return json.get("subscription").textOrNull();
  }

  public String reason() {
    return json.get("reason").text();
  }

  public @Nullable String key() {
    return json.get("key").textOrNull();
  }

  String table() {
    return json.get("table").text();
  }

  /** Whether all of its event fitted in it. */
  boolean isWhole() {
    return json.fields().containsKey("payload")
        && requireNonNullElse(key(), "").getBytes(UTF_8).length < DeadLetter.LONGEST_DETAIL / 2;
  }

  /** Its event as it was, but for the topic. */
  Event as(String topic) {
    return Route.to(topic)
        .with(new Json.Obj(Map.of("key", json.get("key"), "headers", json.get("headers"))))
        .event(
            id,
            json.get("payload").isNull() ? null : json.get("payload").compact().getBytes(UTF_8),
            new Origin(
                subscription(), json.get("table").textOrNull(), null, null, 0, millis, 0, 0));
  }

  String topic() {
    return json.get("topic").text();
  }
}
