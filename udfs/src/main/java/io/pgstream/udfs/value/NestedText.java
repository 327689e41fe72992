package io.pgstream.udfs.value;

import io.pgstream.udfs.json.InvalidValueException;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** Takes apart the text that Postgres writes for arrays, composites and hstore. */
@Internal
public final class NestedText {
  /** Postgres's own limit. */
  private static final int MAX_DIMENSIONS = 6;

  private static final byte[] NULL = {'N', 'U', 'L', 'L'};

  /** Receives an array's dimensions and elements in order. */
  public interface ArrayVisitor {
    void open();

    void element(byte @Nullable [] text);

    void close();
  }

  public record Pair(byte[] key, byte @Nullable [] value) {}

  private final byte[] text;
  private final int end;
  private int at;

  public NestedText(byte[] text, int from, int to) {
    this.text = text;
    this.at = from;
    this.end = to;
  }

  public void array(char delimiter, ArrayVisitor visitor) {
    if (peek() == '[') {
      // Bounds other than 1 come first, as in [0:1]={a,b}. JSON has no place for them.
      bare('=', '=');
      at++;
    }
    dimension(delimiter, visitor, 1);
    expectEnd();
  }

  private void dimension(char delimiter, ArrayVisitor visitor, int depth) {
    if (depth > MAX_DIMENSIONS) {
      throw malformed();
    }
    expect('{');
    visitor.open();
    if (peek() != '}') {
      do {
        if (peek() == '{') {
          dimension(delimiter, visitor, depth + 1);
        } else {
          visitor.element(quotedOrNull(delimiter, '}'));
        }
      } while (skip(delimiter));
    }
    expect('}');
    visitor.close();
  }

  /** The fields of a composite that should have this many. */
  public List<byte @Nullable []> composite(int count) {
    List<byte @Nullable []> fields = new ArrayList<>(count);
    expect('(');
    for (int i = 0; i < count; i++) {
      if (i > 0) {
        expect(',');
      }
      fields.add(peek() == '"' ? quoted() : peek() == ',' || peek() == ')' ? null : bare(',', ')'));
    }
    expect(')');
    expectEnd();
    return fields;
  }

  public List<Pair> hstore() {
    List<Pair> pairs = new ArrayList<>();
    while (at < end) {
      if (!pairs.isEmpty()) {
        expect(',');
        expect(' ');
      }
      byte[] key = quoted();
      expect('=');
      expect('>');
      pairs.add(new Pair(key, quotedOrNull(',', ',')));
    }
    return pairs;
  }

  private byte @Nullable [] quotedOrNull(char stop, char otherStop) {
    if (peek() == '"') {
      return quoted();
    }
    byte[] bare = bare(stop, otherStop);
    return Arrays.equals(bare, NULL) ? null : bare;
  }

  private byte[] bare(char stop, char otherStop) {
    int from = at;
    while (at < end && text[at] != stop && text[at] != otherStop) {
      at++;
    }
    return Arrays.copyOfRange(text, from, at);
  }

  /** Arrays and hstore escape a quote with a backslash; composites double it. */
  private byte[] quoted() {
    expect('"');
    ByteArrayOutputStream value = new ByteArrayOutputStream();
    int plain = at;
    while (true) {
      int b = peek();
      if (b == '"' || b == '\\') {
        value.write(text, plain, at - plain);
        at++;
        if (b == '"' && (at == end || text[at] != '"')) {
          return value.toByteArray();
        }
        plain = at;
      }
      at++;
    }
  }

  private int peek() {
    if (at >= end) {
      throw malformed();
    }
    return text[at];
  }

  private boolean skip(char expected) {
    boolean found = peek() == expected;
    if (found) {
      at++;
    }
    return found;
  }

  private void expect(char expected) {
    if (!skip(expected)) {
      throw malformed();
    }
  }

  private void expectEnd() {
    if (at != end) {
      throw malformed();
    }
  }

  private static InvalidValueException malformed() {
    return new InvalidValueException("malformed array, composite or hstore");
  }
}
