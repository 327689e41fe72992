package io.pgstream.udfs.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.json.InvalidValueException;
import io.pgstream.udfs.value.Oids;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Functions on text. Lengths and places count characters, not Java's chars. */
final class TextFunctions {
  private static final Pattern PLACEHOLDER = Pattern.compile("%[s%]");

  private TextFunctions() {}

  static void register(Library library) {
    library.add("textcat|textanycat|anytextcat", a -> asText(a, 0) + asText(a, 1));
    library.add("text", a -> asText(a, 0));
    library.add("varchar", a -> slice(a.text(0), 0, a.integer(1) - 4));
    library.add("(text|bpchar)like", a -> Like.matches(a.text(0), a.text(1)));
    library.add("(text|bpchar)nlike", a -> !Like.matches(a.text(0), a.text(1)));
    library.add("(text|bpchar)iclike", a -> Like.matches(lower(a, 0), lower(a, 1)));
    library.add("(text|bpchar)icnlike", a -> !Like.matches(lower(a, 0), lower(a, 1)));
    library.add("lower", a -> lower(a, 0));
    library.add("upper", a -> Dialect.map(a.text(0), a.dialect().upper()));
    library.add("length|char_length|character_length", a -> length(asText(a, 0)));
    library.add("octet_length", a -> (long) a.text(0).getBytes(UTF_8).length);
    library.add("substr|substring", TextFunctions::substring);
    library.add(
        "left",
        a ->
            slice(
                a.text(0), 0, a.integer(1) < 0 ? length(a.text(0)) + a.integer(1) : a.integer(1)));
    library.add("right", TextFunctions::right);
    library.add("btrim", a -> trim(a, true, true));
    library.add("ltrim", a -> trim(a, true, false));
    library.add("rtrim", a -> trim(a, false, true));
    library.add("lpad", a -> padding(a) + slice(a.text(0), 0, a.integer(1)));
    library.add("rpad", a -> slice(a.text(0), 0, a.integer(1)) + padding(a));
    library.add("replace", a -> replace(a.text(0), a.text(1), a.text(2)));
    library.add(
        "position|strpos",
        a ->
            a.text(0).contains(a.text(1))
                ? 1 + length(a.text(0).substring(0, a.text(0).indexOf(a.text(1))))
                : 0L);
    library.add("starts_with", a -> a.text(0).startsWith(a.text(1)));
    library.add("split_part", TextFunctions::splitPart);
    library.add("reverse", a -> new StringBuilder(a.text(0)).reverse().toString());
    library.add("md5", a -> md5(a.text(0)));
    library.add("concat", a -> joined(a, 0, ""));
    library.add("concat_ws", a -> a.values()[0] == null ? null : joined(a, 1, a.text(0)));
    library.add("format", TextFunctions::format);
  }

  /** As a cast to text gives it, which for a boolean and a char(n) is not its text form. */
  private static String asText(Arguments a, int index) {
    return switch (a.type(index).oid()) {
      case Oids.BOOL -> a.get(index).toString();
      case Oids.BPCHAR -> unpadded(a.text(index));
      default -> Output.text(a.type(index), a.get(index));
    };
  }

  static String unpadded(String text) {
    int end = text.length();
    while (end > 0 && text.charAt(end - 1) == ' ') {
      end--;
    }
    return text.substring(0, end);
  }

  private static String lower(Arguments a, int index) {
    return Dialect.map(a.text(index), a.dialect().lower());
  }

  private static long length(String text) {
    return text.codePointCount(0, text.length());
  }

  /** The characters from one place, counted from 0, up to another. Either may lie outside. */
  private static String slice(String text, long from, long to) {
    int start = (int) Math.max(0, Math.min(from, length(text)));
    int end = (int) Math.max(start, Math.min(to, length(text)));
    return text.substring(text.offsetByCodePoints(0, start), text.offsetByCodePoints(0, end));
  }

  private static String right(Arguments a) {
    long count = a.integer(1);
    return count == Integer.MIN_VALUE && a.dialect().rightOverflows()
        ? a.text(0)
        : slice(a.text(0), count < 0 ? -count : length(a.text(0)) - count, Long.MAX_VALUE);
  }

  private static String substring(Arguments a) {
    if (a.count() == 3 && a.integer(2) < 0) {
      throw new InvalidValueException("negative substring length not allowed");
    }
    return slice(
        a.text(0),
        a.integer(1) - 1,
        a.count() == 3 ? a.integer(1) - 1 + a.integer(2) : Long.MAX_VALUE);
  }

  private static String trim(Arguments a, boolean left, boolean right) {
    String text = a.text(0);
    String unwanted = a.count() == 2 ? a.text(1) : " ";
    int start = 0;
    int end = text.length();
    while (left && start < end && unwanted.indexOf(text.codePointAt(start)) >= 0) {
      start = text.offsetByCodePoints(start, 1);
    }
    while (right && start < end && unwanted.indexOf(text.codePointBefore(end)) >= 0) {
      end = text.offsetByCodePoints(end, -1);
    }
    return text.substring(start, end);
  }

  private static String padding(Arguments a) {
    String fill = a.count() == 3 ? a.text(2) : " ";
    long missing = a.integer(1) - length(a.text(0));
    return missing <= 0 || fill.isEmpty()
        ? ""
        : slice(fill.repeat((int) (missing / length(fill)) + 1), 0, missing);
  }

  private static long occurrences(String text, String part) {
    long count = 0;
    int at = part.isEmpty() ? -1 : text.indexOf(part);
    for (; at >= 0; at = text.indexOf(part, at + part.length())) {
      count++;
    }
    return count;
  }

  private static String replace(String text, String from, String to) {
    if (to.length() > from.length()) {
      MemoryLimit.require(text.length() + occurrences(text, from) * (to.length() - from.length()));
    }
    return from.isEmpty() ? text : text.replace(from, to);
  }

  /** With no delimiter, it splits into characters. */
  static List<String> split(String text, @Nullable String delimiter) {
    MemoryLimit.require(
        MemoryLimit.ENTRY_BYTES
            * (delimiter == null ? length(text) : occurrences(text, delimiter)));
    if (delimiter == null) {
      return text.codePoints().mapToObj(Character::toString).toList();
    }
    return delimiter.isEmpty() ? List.of(text) : List.of(text.split(Pattern.quote(delimiter), -1));
  }

  private static String splitPart(Arguments a) {
    if (a.integer(2) == 0) {
      throw new InvalidValueException("field position must not be zero");
    }
    String text = a.text(0);
    String delimiter = a.text(1);
    long last = occurrences(text, delimiter);
    long index = a.integer(2) > 0 ? a.integer(2) - 1 : last + 1 + a.integer(2);
    if (index < 0 || index > last) {
      return "";
    }
    int start = 0;
    for (long i = 0; i < index; i++) {
      start = text.indexOf(delimiter, start) + delimiter.length();
    }
    return text.substring(start, index == last ? text.length() : text.indexOf(delimiter, start));
  }

  private static String joined(Arguments a, int from, String separator) {
    return join(
        IntStream.range(from, a.count()).mapToObj(a::printed).filter(Objects::nonNull).toList(),
        separator);
  }

  static String join(List<String> parts, String separator) {
    MemoryLimit.require((parts.size() - 1L) * separator.length());
    return String.join(separator, parts);
  }

  private static String format(Arguments a) {
    Iterator<Integer> next = IntStream.range(1, a.count()).iterator();
    return PLACEHOLDER
        .matcher(a.text(0))
        .replaceAll(
            placeholder -> {
              if (placeholder.group().equals("%%")) {
                return "%";
              } else if (!next.hasNext()) {
                throw new InvalidValueException("too few arguments for format()");
              }
              return Matcher.quoteReplacement(requireNonNullElse(a.printed(next.next()), ""));
            });
  }

  private static String md5(String text) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("MD5").digest(text.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new InvalidValueException("this Java has no MD5");
    }
  }
}
