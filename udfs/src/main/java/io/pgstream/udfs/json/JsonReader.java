package io.pgstream.udfs.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Accepts what jsonb accepts. It does not recurse, so no depth overflows the stack. */
final class JsonReader {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(Integer.MAX_VALUE)
                  .maxNameLength(Integer.MAX_VALUE)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(1 << 18)
                  .build())
          .build();

  private JsonReader() {}

  static Json read(String text, Supplier<Json.Obj> objects) {
    try (JsonParser parser = FACTORY.createParser(text)) {
      Json root = value(parser, parser.nextToken(), objects);
      Deque<Json> open = new ArrayDeque<>();
      pushIfContainer(open, root);
      String name = "";
      while (!open.isEmpty()) {
        JsonToken token = parser.nextToken();
        if (token == JsonToken.FIELD_NAME) {
          name = checked(parser.currentName());
        } else if (token == JsonToken.END_ARRAY || token == JsonToken.END_OBJECT) {
          open.pop();
        } else {
          Json value = value(parser, token, objects);
          if (open.element() instanceof Json.Obj object) {
            object.fields().put(name, value);
          } else {
            open.element().items().add(value);
          }
          pushIfContainer(open, value);
        }
      }
      if (parser.nextToken() != null) {
        throw invalid();
      }
      return root;
    } catch (IOException | NumberFormatException e) {
      throw invalid();
    }
  }

  private static void pushIfContainer(Deque<Json> open, Json value) {
    if (value instanceof Json.Obj || value instanceof Json.Arr) {
      open.push(value);
    }
  }

  private static Json value(
      JsonParser parser, @Nullable JsonToken token, Supplier<Json.Obj> objects) throws IOException {
    if (token == null) {
      throw invalid();
    }
    return switch (token) {
      case START_OBJECT -> objects.get();
      case START_ARRAY -> new Json.Arr(new ArrayList<>());
      case VALUE_STRING -> new Json.Str(checked(parser.getText()));
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT ->
          new Json.Num(Numerics.fit(parser.getDecimalValue()));
      case VALUE_TRUE, VALUE_FALSE -> new Json.Bool(token == JsonToken.VALUE_TRUE);
      case VALUE_NULL -> Json.Null.VALUE;
      default -> throw invalid();
    };
  }

  /** Postgres's text can hold neither a zero byte nor half of a surrogate pair. */
  private static String checked(String text) {
    for (int i = 0; i < text.length(); ) {
      int point = text.codePointAt(i);
      if (point == 0 || (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE)) {
        throw new InvalidValueException("unsupported Unicode escape sequence");
      }
      i += Character.charCount(point);
    }
    return text;
  }

  static InvalidValueException invalid() {
    return new InvalidValueException("invalid input syntax for type json");
  }
}
