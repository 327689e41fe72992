package io.pgstream.job.letters;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.event.Header;
import io.pgstream.job.kafka.RangeReader;
import io.pgstream.job.kafka.TopicReader;
import io.pgstream.job.store.LetterSignature;
import io.pgstream.job.store.Subscribed;
import io.pgstream.job.stream.Delivery;
import io.pgstream.job.stream.Meter;
import io.pgstream.job.verify.Written;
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
    OpenLetters open, Delivery delivery, RangeReader kafka, StreamSettings settings, Meter meter) {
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
  public record Outcome(Letter letter, Result result, String detail) {}

  /** With no key, it is the whole topic. */
  private record Place(String topic, @Nullable String key) {
    static Place of(Event event) {
      return new Place(event.topic(), TopicReader.text(event.key()));
    }

    /** Its key, the one that it takes a row from, or the whole topic for a TRUNCATE. */
    static Stream<Place> touchedBy(Event event, Written written) {
      return written.isTruncate()
          ? Stream.of(new Place(event.topic(), null))
          : Stream.of(TopicReader.text(event.key()), written.formerKey(event.key()))
              .filter(Objects::nonNull)
              .map(key -> new Place(event.topic(), key));
    }
  }

  /**
   * @param force also sends a letter that is older than its key's latest event
   */
  public void run(Predicate<Letter> isWanted, boolean force, Consumer<Outcome> report) {
    LetterSignature signature = open.store().letterSignature();
    long oldest =
        open.forEachLot(
            isWanted,
            lot -> {
              List<Letter> own = new ArrayList<>();
              for (Letter letter : lot) {
                if (letter.isFromTheJob(signature)) {
                  own.add(letter);
                } else {
                  report.accept(
                      new Outcome(letter, Result.STUCK, "no job of this database wrote it"));
                }
              }
              own.sort(Letter.IN_ORDER);
              send(own, force, report);
            });
    open.store().forgetLetters(open.topic(), oldest);
  }

  private void send(List<Letter> letters, boolean force, Consumer<Outcome> report) {
    Map<String, Remade> made = new Remaking(open.store(), settings, meter).remake(letters);
    Map<Place, List<Letter>> byPlace = new HashMap<>();
    for (Letter letter : letters) {
      if (made.get(letter.id()) instanceof Remade.Ready ready) {
        Place.touchedBy(ready.event(), letter.event())
            .forEach(
                place -> byPlace.computeIfAbsent(place, first -> new ArrayList<>()).add(letter));
      }
    }
    Set<String> topics = byPlace.keySet().stream().map(Place::topic).collect(Collectors.toSet());
    Map<String, Long> closed = open.store().closedLetters(open.topic());
    Set<String> tables =
        delivery.store().subscriptions().all().stream()
            .map(Subscribed::qualifiedName)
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

  private static Stream<Letter> overtakenBy(
      ConsumerRecord<byte[], byte[]> record,
      Map<Place, List<Letter>> byPlace,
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
    Written written = Written.of(record);
    return written.isTruncate()
        ? wanted.stream().filter(place -> place.topic().equals(record.topic())).toList()
        : Stream.of(TopicReader.text(record.key()), written.formerKey(record.key()), null)
            .map(key -> new Place(record.topic(), key))
            .filter(wanted::contains)
            .toList();
  }

  /** Empty if someone else has closed it meanwhile. */
  private Optional<Outcome> settle(
      Letter letter, Remade made, Set<Place> known, @Nullable String newer, boolean force) {
    if (made instanceof Remade.Stuck stuck) {
      return Optional.of(new Outcome(letter, Result.STUCK, stuck.reason()));
    }
    if (newer != null && !force) {
      return Optional.of(new Outcome(letter, Result.OVERTAKEN, newer));
    }
    Event event =
        made instanceof Remade.Ready ready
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
      Letter letter,
      Map<String, Long> closed,
      Set<String> tables) {
    String id = requireNonNullElse(TopicReader.header(record, Header.ID), "");
    Written written = Written.of(record);
    Written event = letter.event();
    if (written.subscription() != null
            && !written.subscription().equals(letter.subscription())
            && !((written.isTruncate() || event.isTruncate()) && letter.subscription() != null)
        || written.table() != null
            && !written.table().equals(letter.table())
            && tables.containsAll(List.of(written.table(), letter.table()))) {
      return false;
    }
    String position = Letter.positionOf(id);
    String letters = Letter.positionOf(letter.id());
    if (position != null && letters != null) {
      return position.compareTo(letters) > 0;
    }
    if (written.table() == null || event.table() == null) {
      // A letter that was sent again is as old as the letter.
      return closed.getOrDefault(id, record.timestamp()) >= letter.millis();
    }
    return written.millis() > event.millis()
        || written.millis() == event.millis() && !written.after().isSameAs(event.before());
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
