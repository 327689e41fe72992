package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.value.Row;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an expression from exhausting the heap. The values that it holds at one time must fit the
 * limit, and a step whose result can be many times its arguments checks before it allocates.
 */
final class MemoryLimit {
  /** The rest is room for a step's temporary copies, and for the other subtasks. */
  private static final long BYTES = Runtime.getRuntime().maxMemory() / 32;

  /** About what an array's element, or a key or a value in jsonb, takes beside its text. */
  static final long ENTRY_BYTES = 64;

  /** Numeric overflows before this. */
  private static final long MAX_EXPONENT = 1 << 18;

  private MemoryLimit() {}

  static void require(long bytes) {
    if (bytes > BYTES) {
      throw new InvalidValueException(
          "it needs more than "
              + (BYTES >> 20)
              + " MB, which is 1/32 of the heap; raise the heap, or set capture to trigger");
    }
  }

  /** The term's value counts until the term that uses it is done, and its inputs no longer do. */
  static Term counted(Term term) {
    if (term.constant()) {
      return term;
    }
    Term.Code code = term.code();
    return Term.of(
        term.type(),
        frame -> {
          long before = frame.heldBytes;
          Object value = code.run(frame);
          frame.heldBytes = before + sizeOf(value);
          require(frame.heldBytes);
          return value;
        });
  }

  /** For an array's or jsonb's text, before it is parsed. A short text is not scanned. */
  static void requireRoomForEntries(String text) {
    if (text.length() * (ENTRY_BYTES + 1) > BYTES) {
      require(text.length() + entryBytes(text));
    }
  }

  /** For JSON that Postgres has not normalized, in which {@code 1e99999} is that many digits. */
  static String checkedJson(String text) {
    long digits = 0;
    long exponent = -1;
    boolean inString = false;
    boolean isEscaped = false;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (exponent >= 0 && c >= '0' && c <= '9') {
        long longer = Math.min(exponent * 10 + c - '0', MAX_EXPONENT);
        digits += longer - exponent;
        exponent = longer;
      } else if (c != '+' && c != '-') {
        exponent = !inString && (c == 'e' || c == 'E') ? 0 : -1;
      }
      inString ^= c == '"' && !isEscaped;
      isEscaped = c == '\\' && !isEscaped;
    }
    requireRoomForEntries(text);
    require(text.length() + digits);
    return text;
  }

  private static long entryBytes(String text) {
    return ENTRY_BYTES * text.chars().filter(c -> ",:[{".indexOf(c) >= 0).count();
  }

  /** An estimate of what a value takes, in memory or as JSON, whichever is more. */
  static long sizeOf(@Nullable Object value) {
    long bytes = 0;
    if (value instanceof String text) {
      bytes = sizeOfText(text);
    } else if (value instanceof Boolean || value instanceof Long) {
      bytes = Long.BYTES;
    } else if (value instanceof BigDecimal number) {
      bytes = sizeOfNumber(number);
    } else if (value instanceof ArrayValue array) {
      for (Object element : array.elements()) {
        bytes += ENTRY_BYTES + sizeOf(element);
      }
    } else if (value instanceof Row row) {
      for (int column = 0; column < row.size(); column++) {
        bytes += ENTRY_BYTES + sizeOfColumn(row, column);
      }
    } else if (value instanceof Json json) {
      bytes = sizeOfTree(json);
    }
    return bytes;
  }

  private static long sizeOfText(String text) {
    long bytes = 0;
    for (int i = 0; i < text.length(); i++) {
      bytes += sizeInJson(text.charAt(i));
    }
    return bytes;
  }

  private static long sizeOfNumber(BigDecimal number) {
    return number.precision() + Math.abs((long) number.scale());
  }

  private static long sizeOfColumn(Row row, int column) {
    long bytes = 0;
    for (int i = row.start(column); !row.isNull(column) && i < row.end(column); i++) {
      bytes += sizeInJson(row.bytes()[i] & 0xff);
    }
    return bytes;
  }

  /** JSON writes a control character as six. */
  private static int sizeInJson(int character) {
    return character < ' ' ? 6 : 1;
  }

  /** It does not recurse, since jsonb may be deeper than the stack. */
  private static long sizeOfTree(Json root) {
    long bytes = 0;
    Deque<Json> rest = new ArrayDeque<>();
    for (Json json = root; json != null; json = rest.pollLast()) {
      bytes += ENTRY_BYTES;
      if (json instanceof Json.Str string) {
        bytes += sizeOfText(string.value());
      } else if (json instanceof Json.Num number) {
        bytes += sizeOfNumber(number.value());
      } else if (json instanceof Json.Arr array) {
        rest.addAll(array.items());
      } else if (json instanceof Json.Obj object) {
        for (Map.Entry<String, Json> field : object.fields().entrySet()) {
          bytes += ENTRY_BYTES + sizeOfText(field.getKey());
          rest.add(field.getValue());
        }
      }
    }
    return bytes;
  }
}
