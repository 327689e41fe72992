package io.pgstream.udfs.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.event.Event;
import io.pgstream.event.Failure;
import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.json.JsonBuffer;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What stands in for an event that cannot be delivered: who it was, why, and what fits of it. */
@Internal
public final class DeadLetter {
  public static final int LONGEST_DETAIL = 1000;

  /** The most that JSON's escapes can make of one byte. */
  private static final int WORST_ESCAPE = 6;

  private DeadLetter() {}

  /** A value of at most {@code limit} bytes, if the event's particulars alone fit in that. */
  public static byte[] of(Event event, Failure failure, int limit) {

    JsonBuffer out = new JsonBuffer().raw('{');
    out.field("id").string(event.id());
    detail(out, "subscription", event.subscription());
    detail(out, "table", event.table());
    detail(out, "topic", event.topic());
    detail(out, "key", text(event.key()));
    detail(out, "operation", event.operation());
    detail(out, "format", event.origin().format());
    out.field("timestamp")
        .raw(
            event.origin().format() == null
                ? "null"
                : Long.toString(event.origin().changeMillis()));
    detail(out, "code", failure.code().text());
    detail(out, "reason", failure.reason());
    int particulars = out.size();
    if (failure.isPartial()) {
      // Under a name of its own, so that nothing takes it for the event and sends it again.
      byte[] partial = event.value();
      if (partial != null) {
        out.field("partial_payload");
        out.string(partial, 0, fitting(partial, limit - out.size() - 3));
      }
      return out.raw('}').take();
    }

    out.field("headers").raw('{');
    event.headers().forEach(header -> out.field(header.name()).string(text(header.value())));
    out.raw('}').field("payload");
    byte[] value = requireNonNullElse(event.value(), "null".getBytes(UTF_8));
    if ((long) out.size() + value.length < limit && isJson(value)) {
      return out.raw(value).raw('}').take();
    }

    out.truncate(particulars);
    out.field("payload_bytes").number(value.length).field("payload_start");
    return out.string(value, 0, fitting(value, limit - out.size() - 3)).raw('}').take();
  }

  /** How many whole characters' bytes fit in the room once they are escaped. */
  private static int fitting(byte[] text, int room) {
    int end = 0;
    for (int used = 0; end < text.length; end++) {
      int b = text[end] & 0xff;
      used += b < ' ' ? WORST_ESCAPE : b == '"' || b == '\\' ? 2 : 1;
      if (used > room) {
        break;
      }
    }
    while (end > 0 && end < text.length && (text[end] & 0xc0) == 0x80) {
      end--;
    }
    return end;
  }

  /** A SQL pipeline can send any text. */
  private static boolean isJson(byte[] value) {
    try {
      Json.parseInOrder(new String(value, UTF_8));
      return true;
    } catch (InvalidValueException e) {
      return false;
    }
  }

  private static void detail(JsonBuffer out, String name, @Nullable String text) {
    if (text == null) {
      out.field(name).nothing();
    } else {
      byte[] utf8 = text.getBytes(UTF_8);
      out.field(name).string(utf8, 0, fitting(utf8, LONGEST_DETAIL));
    }
  }

  private static @Nullable String text(byte @Nullable [] utf8) {
    return utf8 == null ? null : new String(utf8, UTF_8);
  }
}
