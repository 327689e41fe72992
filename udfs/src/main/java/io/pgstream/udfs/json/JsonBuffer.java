package io.pgstream.udfs.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.Map;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/**
 * Collects JSON as UTF-8. Postgres's text is already UTF-8, so most values are copied, not decoded.
 * The caller supplies the punctuation.
 */
@Internal
public final class JsonBuffer {
  private static final int KEPT_CAPACITY = 1 << 20;
  private static final int LONGEST_NUMBER = 20;
  private static final byte[] NULL = {'n', 'u', 'l', 'l'};
  private static final long ONES = 0x0101010101010101L;
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private byte[] bytes;
  private int size;

  public JsonBuffer() {
    this(256);
  }

  public JsonBuffer(int capacity) {
    bytes = new byte[capacity];
  }

  public int size() {
    return size;
  }

  public void truncate(int newSize) {
    size = newSize;
  }

  /** Returns the contents and empties the buffer. One huge value does not pin its memory. */
  public byte[] take() {
    byte[] taken = Arrays.copyOf(bytes, size);
    size = 0;
    if (bytes.length > KEPT_CAPACITY) {
      bytes = new byte[256];
    }
    return taken;
  }

  public JsonBuffer raw(char ascii) {
    reserve(1);
    bytes[size++] = (byte) ascii;
    return this;
  }

  public JsonBuffer raw(String json) {
    return raw(json.getBytes(UTF_8));
  }

  public JsonBuffer raw(byte[] json) {
    return raw(json, 0, json.length);
  }

  public JsonBuffer raw(byte[] json, int from, int to) {
    reserve(to - from);
    System.arraycopy(json, from, bytes, size, to - from);
    size += to - from;
    return this;
  }

  public JsonBuffer nothing() {
    return raw(NULL);
  }

  public JsonBuffer number(long number) {
    reserve(LONGEST_NUMBER);
    size = NumberOutput.outputLong(number, bytes, size);
    return this;
  }

  /** A comma, unless this is the first entry of its object or array. */
  public JsonBuffer next() {
    return size == 0 || bytes[size - 1] == '{' || bytes[size - 1] == '[' ? this : raw(',');
  }

  /** Starts the next field of an object. */
  public JsonBuffer field(String name) {
    return next().string(name).raw(':');
  }

  public JsonBuffer string(@Nullable String text) {
    if (text == null) {
      return nothing();
    }
    byte[] utf8 = text.getBytes(UTF_8);
    return string(utf8, 0, utf8.length);
  }

  public JsonBuffer string(byte[] utf8, int from, int to) {
    raw('"');
    int plain = from;
    for (int i = skipPlain(utf8, from, to); i < to; i++) {
      int b = utf8[i] & 0xff;
      if (b < ' ' || b == '"' || b == '\\') {
        raw(utf8, plain, i).escape(b);
        plain = i + 1;
      }
    }
    return raw(utf8, plain, to).raw('"');
  }

  /**
   * Skips what needs no escape, eight bytes at a time. It stops at the first byte that may need
   * one, or near the end.
   */
  static int skipPlain(byte[] utf8, int from, int to) {
    int at = from;
    while (at + Long.BYTES <= to) {
      long word = (long) WORDS.get(utf8, at);
      // A byte's top bit is set by the subtraction if it was below what is taken away.
      long below =
          (word - ONES * ' ') | ((word ^ ONES * '"') - ONES) | ((word ^ ONES * '\\') - ONES);
      long found = below & ~word & ONES << 7;
      if (found != 0) {
        return at + Long.numberOfTrailingZeros(found) / Byte.SIZE;
      }
      at += Long.BYTES;
    }
    return at;
  }

  private void escape(int b) {
    int shorthand = "\"\\\b\f\n\r\t".indexOf(b);
    if (shorthand >= 0) {
      raw('\\').raw("\"\\bfnrt".charAt(shorthand));
    } else {
      raw("\\u00").raw(Character.forDigit(b >> 4, 16)).raw(Character.forDigit(b & 15, 16));
    }
  }

  /** Copies valid JSON without the white space between its tokens. */
  public JsonBuffer compact(byte[] json, int from, int to) {
    reserve(to - from);
    boolean inString = false;
    int i = from;
    while (i < to) {
      byte b = json[i++];
      if (b == '"') {
        inString = !inString;
      } else if (b == '\\' && i < to) {
        bytes[size++] = b;
        b = json[i++];
      } else if (!inString && b <= ' ') {
        continue;
      }
      bytes[size++] = b;
    }
    return this;
  }

  public JsonBuffer value(Json value) {
    return value(value, ",", ":");
  }

  /** Writes a tree of any depth with the given separators. */
  public JsonBuffer value(Json root, String comma, String colon) {
    record Open(Iterator<?> rest, char closer) {}
    Deque<Open> open = new ArrayDeque<>();
    Json value = root;
    while (true) {
      boolean first = true;
      if (value instanceof Json.Obj) {
        raw('{');
        open.push(new Open(value.fields().entrySet().iterator(), '}'));
      } else if (value instanceof Json.Arr) {
        raw('[');
        open.push(new Open(value.items().iterator(), ']'));
      } else {
        scalar(value);
        first = false;
      }
      while (!open.isEmpty() && !open.element().rest().hasNext()) {
        raw(open.pop().closer());
        first = false;
      }
      if (open.isEmpty()) {
        return this;
      }
      if (!first) {
        raw(comma);
      }
      Object next = open.element().rest().next();
      if (next instanceof Map.Entry<?, ?> field) {
        string((String) field.getKey()).raw(colon);
        next = field.getValue();
      }
      value = (Json) next;
    }
  }

  private void scalar(Json value) {
    if (value instanceof Json.Str string) {
      string(string.value());
    } else if (value instanceof Json.Num number) {
      raw(number.value().toPlainString());
    } else if (value instanceof Json.Bool bool) {
      raw(String.valueOf(bool.value()));
    } else {
      nothing();
    }
  }

  private void reserve(int more) {
    if (more > bytes.length - size) {
      long wanted = Math.max((long) size + more + 4096, bytes.length + (bytes.length >> 1));
      bytes = Arrays.copyOf(bytes, Math.toIntExact(wanted));
    }
  }

  @Override
  public String toString() {
    return new String(bytes, 0, size, UTF_8);
  }
}
