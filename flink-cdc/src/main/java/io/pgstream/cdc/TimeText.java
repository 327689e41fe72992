package io.pgstream.cdc;

import static io.debezium.connector.postgresql.PostgresValueConverter.NEGATIVE_INFINITY_INSTANT;
import static io.debezium.connector.postgresql.PostgresValueConverter.NEGATIVE_INFINITY_LOCAL_DATE;
import static io.debezium.connector.postgresql.PostgresValueConverter.NEGATIVE_INFINITY_OFFSET_DATE_TIME;
import static io.debezium.connector.postgresql.PostgresValueConverter.NEGATIVE_INFINITY_TIMESTAMP;
import static io.debezium.connector.postgresql.PostgresValueConverter.POSITIVE_INFINITY_INSTANT;
import static io.debezium.connector.postgresql.PostgresValueConverter.POSITIVE_INFINITY_LOCAL_DATE;
import static io.debezium.connector.postgresql.PostgresValueConverter.POSITIVE_INFINITY_OFFSET_DATE_TIME;
import static io.debezium.connector.postgresql.PostgresValueConverter.POSITIVE_INFINITY_TIMESTAMP;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.Oids;
import io.pgstream.udfs.value.Times;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.Date;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Dates and times as a UTC session writes them. The log gives them as {@code java.time}'s classes.
 * A snapshot gives JDBC's, which are in the JVM's zone and hold less.
 */
@SuppressWarnings("JavaUtilDate") // Flink CDC's snapshot chooses the classes.
final class TimeText {
  private static final Map<Object, String> INFINITIES =
      Map.of(
          POSITIVE_INFINITY_LOCAL_DATE, "infinity",
          POSITIVE_INFINITY_INSTANT, "infinity",
          POSITIVE_INFINITY_OFFSET_DATE_TIME, "infinity",
          NEGATIVE_INFINITY_LOCAL_DATE, "-infinity",
          NEGATIVE_INFINITY_INSTANT, "-infinity",
          NEGATIVE_INFINITY_OFFSET_DATE_TIME, "-infinity");

  /** JDBC's classes count earlier days by the Julian calendar, which Postgres does not. */
  private static final long GREGORIAN = Instant.parse("1583-01-01T00:00:00Z").toEpochMilli();

  private static final Pattern ZONED =
      Pattern.compile("\\d+-\\d\\d-\\d\\d [\\d:.]+([+-][\\d:]+)( BC)?");

  private TimeText() {}

  /** Of a date, a timestamp or a timestamptz. */
  static String of(int type, Object value) {
    String infinity = INFINITIES.get(value);
    if (infinity != null) {
      return infinity;
    } else if (value instanceof LocalDate date) {
      return Times.dateText(Times.days(date));
    } else if (value instanceof Instant instant) {
      return text(instant, "");
    } else if (value instanceof OffsetDateTime zoned) {
      return text(zoned.toInstant(), "+00");
    }
    return ofSnapshot(type, (Date) value);
  }

  private static String ofSnapshot(int type, Date value) {
    long millis = value.getTime();
    if (millis == POSITIVE_INFINITY_TIMESTAMP.getTime()) {
      return "infinity";
    } else if (millis == NEGATIVE_INFINITY_TIMESTAMP.getTime()) {
      return "-infinity";
    } else if (millis < GREGORIAN) {
      throw new InvalidValueException("is before 1583, which a snapshot may alter");
    }
    Timestamp stamp = value instanceof Timestamp given ? given : new Timestamp(millis);
    if (type == Oids.TIMESTAMPTZ) {
      return text(stamp.toInstant(), "+00");
    }
    LocalDateTime local = stamp.toLocalDateTime();
    LocalDateTime other = local.minus(justSkipped(stamp.toInstant()));
    if (type == Oids.DATE && other.toLocalDate().equals(local.toLocalDate())) {
      return Times.dateText(Times.days(local.toLocalDate()));
    } else if (other.equals(local)) {
      return text(local.toInstant(ZoneOffset.UTC), "");
    }
    throw new InvalidValueException(
        "may be a time that the JVM's zone skips, which a snapshot alters");
  }

  /** When clocks go forward by an hour, JDBC reads the missing hour as the one after it. */
  private static Duration justSkipped(Instant instant) {
    ZoneOffsetTransition last =
        ZoneId.systemDefault().getRules().previousTransition(instant.plusNanos(1));
    return last != null && instant.isBefore(last.getInstant().plus(last.getDuration()))
        ? last.getDuration()
        : Duration.ZERO;
  }

  /** JDBC puts it on the first day of 1970, and 24:00 on the second. */
  static String of(Time time) {
    Instant local = new Timestamp(time.getTime()).toLocalDateTime().toInstant(ZoneOffset.UTC);
    return Times.clockText(local.toEpochMilli() * 1000);
  }

  /** An array keeps Postgres's text, which is in the zone of Flink CDC's session. */
  static String inUtc(String array) {
    return ZONED
        .matcher(array)
        .replaceAll(
            match -> {
              long offset = ZoneOffset.of(match.group(1)).getTotalSeconds() * Times.SECOND;
              return Times.timestampText(Times.parseTimestamp(match.group()) - offset, "+00");
            });
  }

  private static String text(Instant instant, String zone) {
    long seconds = instant.getEpochSecond() - Times.DAYS_FROM_1970 * (Times.DAY / Times.SECOND);
    return Times.timestampText(seconds * Times.SECOND + instant.getNano() / 1000, zone);
  }
}
