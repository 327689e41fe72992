package io.pgstream.job.tools.deadletters;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.job.ProgressListener;
import io.pgstream.job.postgres.store.LetterSignature;
import io.pgstream.job.postgres.store.SubscriptionName;
import io.pgstream.job.sink.kafka.RangeReader;
import io.pgstream.job.sink.kafka.TopicReader;
import io.pgstream.job.verify.DeliveryWaiter;
import io.pgstream.udfs.format.DecodedRecord;
import io.pgstream.udfs.format.StreamSettings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.annotation.Internal;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Sends open letters again, through the outbox, in the transaction that closes them. */
@Internal
public record Retry(
    OpenLetters open,
    DeliveryWaiter delivery,
    RangeReader kafka,
    StreamSettings settings,
    ProgressListener progress) {
  public enum Result {
    SENT,
    /** Closed with nothing sent. */
    UNWANTED,
    /** Left open, since a newer event of its key has gone out. */
    OVERTAKEN,
    /** Sent after a newer event of its key. */
    OVERWROTE,
    /** Left open. */
    STUCK
  }

  /**
   * @param detail the reason, or where the newer event is
   */
  public record Outcome(DeadLetterRecord letter, Result result, String detail) {}

  /** With no key, it is the whole topic. */
  private record Place(String topic, @Nullable String key) {
    static Place of(Event event) {
      return new Place(event.topic(), TopicReader.text(event.key()));
    }

    /** Its key, the one that it takes a row from, or the whole topic for a TRUNCATE. */
    static Stream<Place> touchedBy(Event event, DecodedRecord decoded) {
      return decoded.isTruncate()
          ? Stream.of(new Place(event.topic(), null))
          : Stream.of(TopicReader.text(event.key()), decoded.formerKey(event.key()))
              .filter(Objects::nonNull)
              .map(key -> new Place(event.topic(), key));
    }
  }

  /**
   * @param force also sends a letter that is older than its key's latest event
   */
  public void run(Predicate<DeadLetterRecord> isWanted, boolean force, Consumer<Outcome> report) {
    LetterSignature signature = open.store().letterSignature();
    long oldest =
        open.forEachBatch(
            isWanted,
            batch -> {
              List<DeadLetterRecord> own = new ArrayList<>();
              for (DeadLetterRecord letter : batch) {
                if (letter.isFromTheJob(signature)) {
                  own.add(letter);
                } else {
                  report.accept(
                      new Outcome(letter, Result.STUCK, "no job of this database wrote it"));
                }
              }
              own.sort(DeadLetterRecord.IN_ORDER);
              send(own, force, report);
            });
    open.store().forgetLetters(open.topic(), oldest);
  }

  private void send(List<DeadLetterRecord> letters, boolean force, Consumer<Outcome> report) {
    Map<String, RebuiltEvent> made =
        new EventRebuilder(open.store(), settings, progress).rebuild(letters);
    Map<Place, List<DeadLetterRecord>> byPlace = new HashMap<>();
    for (DeadLetterRecord letter : letters) {
      if (made.get(letter.id()) instanceof RebuiltEvent.Ready ready) {
        Place.touchedBy(ready.event(), letter.event())
            .forEach(
                place -> byPlace.computeIfAbsent(place, first -> new ArrayList<>()).add(letter));
      }
    }
    Set<String> topics = byPlace.keySet().stream().map(Place::topic).collect(Collectors.toSet());
    Map<String, Long> closed = open.store().closedLetters(open.topic());
    Set<String> tables =
        delivery.store().subscriptions().all().stream()
            .map(SubscriptionName::qualifiedName)
            .collect(Collectors.toSet());
    Set<Place> known = new HashSet<>();
    Map<String, String> newer = new HashMap<>();
    delivery.require();
    Map<TopicPartition, Long> ends = kafka.ends(topics);
    kafka.read(
        Map.of(),
        ends,
        record -> {
          known.addAll(placesOf(record, byPlace.keySet()));
          overtakenBy(record, byPlace, closed, tables)
              .forEach(letter -> newer.put(letter.id(), describe(record)));
        });
    Map<String, Outcome> outcomes = new LinkedHashMap<>();
    open.store()
        .database()
        .transaction(
            () ->
                letters.forEach(
                    letter ->
                        settle(
                                letter,
                                requireNonNull(made.get(letter.id())),
                                known,
                                newer.get(letter.id()),
                                force)
                            .ifPresent(outcome -> outcomes.put(letter.id(), outcome))));
    delivery.require();
    // A live event can come between the look at the topic and the letter.
    Map<String, String> between = new HashMap<>();
    kafka.read(
        ends,
        kafka.ends(topics),
        record -> {
          Outcome own = outcomes.get(TopicReader.header(record, Header.ID));
          if (own == null) {
            overtakenBy(record, byPlace, closed, tables)
                .forEach(letter -> between.put(letter.id(), describe(record)));
          } else if (between.containsKey(own.letter().id())) {
            String id = own.letter().id();
            outcomes.put(
                id, new Outcome(own.letter(), Result.OVERWROTE, requireNonNull(between.get(id))));
          }
        });
    outcomes.values().forEach(report);
  }

  private static Stream<DeadLetterRecord> overtakenBy(
      ConsumerRecord<byte[], byte[]> record,
      Map<Place, List<DeadLetterRecord>> byPlace,
      Map<String, Long> closed,
      Set<String> tables) {
    return placesOf(record, byPlace.keySet()).stream()
        .flatMap(place -> requireNonNull(byPlace.get(place)).stream())
        .filter(letter -> isNewer(record, letter, closed, tables));
  }

  /**
   * Those that a record speaks of: its own key, the one that it takes a row from and its topic, or
   * all for a TRUNCATE.
   */
  private static List<Place> placesOf(ConsumerRecord<byte[], byte[]> record, Set<Place> wanted) {
    DecodedRecord decoded = TopicReader.decode(record);
    return decoded.isTruncate()
        ? wanted.stream().filter(place -> place.topic().equals(record.topic())).toList()
        : Stream.of(TopicReader.text(record.key()), decoded.formerKey(record.key()), null)
            .map(key -> new Place(record.topic(), key))
            .filter(wanted::contains)
            .toList();
  }

  /** Empty if someone else has closed it meanwhile. */
  private Optional<Outcome> settle(
      DeadLetterRecord letter,
      RebuiltEvent made,
      Set<Place> known,
      @Nullable String newer,
      boolean force) {
    if (made instanceof RebuiltEvent.Stuck stuck) {
      return Optional.of(new Outcome(letter, Result.STUCK, stuck.reason()));
    }
    if (newer != null && !force) {
      return Optional.of(new Outcome(letter, Result.OVERTAKEN, newer));
    }
    Event event =
        made instanceof RebuiltEvent.Ready ready
                && (!ready.ifKeyIsKnown() || known.contains(Place.of(ready.event())))
            ? ready.event()
            : null;
    return Optional.of(
            new Outcome(
                letter,
                event == null ? Result.UNWANTED : newer == null ? Result.SENT : Result.OVERWROTE,
                requireNonNullElse(newer, "")))
        .filter(outcome -> open.close(letter, event));
  }

  /**
   * In doubt it is newer.
   *
   * @param tables the subscribed ones; any other name may be a former one of the letter's table
   */
  private static boolean isNewer(
      ConsumerRecord<byte[], byte[]> record,
      DeadLetterRecord letter,
      Map<String, Long> closed,
      Set<String> tables) {
    String id = requireNonNullElse(TopicReader.header(record, Header.ID), "");
    DecodedRecord decoded = TopicReader.decode(record);
    DecodedRecord event = letter.event();
    if (id.equals(letter.id() + "-tombstone")) {
      return false;
    }
    if (decoded.subscription() != null
            && !decoded.subscription().equals(letter.subscription())
            && !((decoded.isTruncate() || event.isTruncate()) && letter.subscription() != null)
        || decoded.table() != null
            && !decoded.table().equals(letter.table())
            && tables.containsAll(List.of(decoded.table(), letter.table()))) {
      return false;
    }
    String position = DeadLetterRecord.positionOf(id);
    String letters = DeadLetterRecord.positionOf(letter.id());
    if (position != null && letters != null) {
      return position.compareTo(letters) > 0;
    }
    if (decoded.table() == null || event.table() == null) {
      // A letter that was sent again is as old as the letter.
      return closed.getOrDefault(id, record.timestamp()) >= letter.millis();
    }
    return decoded.millis() > event.millis()
        || decoded.millis() == event.millis() && !decoded.after().isSameAs(event.before());
  }

  private static String describe(ConsumerRecord<byte[], byte[]> record) {
    return record.topic()
        + ", partition "
        + record.partition()
        + ", offset "
        + record.offset()
        + ", at "
        + Instant.ofEpochMilli(record.timestamp());
  }
}
