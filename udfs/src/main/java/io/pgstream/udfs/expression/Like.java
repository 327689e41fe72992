package io.pgstream.udfs.expression;

import io.pgstream.udfs.json.InvalidValueException;
import java.util.Arrays;

/** LIKE, with a backslash as its escape. It takes time at most the product of the two lengths. */
final class Like {
  private Like() {}

  static boolean matches(String subject, String pattern) {
    int[] text = subject.codePoints().toArray();
    int[] wanted = pattern.codePoints().toArray();
    int t = 0;
    int p = 0;
    int retryPattern = -1;
    int retryText = 0;
    while (t < text.length) {
      if (p < wanted.length && wanted[p] == '%') {
        // Of a run of wildcards, each underscore takes a character at once.
        for (; p < wanted.length && (wanted[p] == '%' || wanted[p] == '_'); p++) {
          if (wanted[p] == '_' && t++ == text.length) {
            return false;
          }
        }
        if (p == wanted.length) {
          return true;
        }
        literalAt(wanted, p);
        retryPattern = p;
        retryText = t;
      } else if (p < wanted.length && (wanted[p] == '_' || literalAt(wanted, p) == text[t])) {
        p += wanted[p] == '\\' ? 2 : 1;
        t++;
      } else if (retryPattern >= 0) {
        p = retryPattern;
        t = ++retryText;
      } else {
        return false;
      }
    }
    return Arrays.stream(wanted, p, wanted.length).allMatch(point -> point == '%');
  }

  /** Postgres raises for a backslash at the end only when matching gets that far. */
  private static int literalAt(int[] pattern, int at) {
    if (pattern[at] == '\\' && at + 1 == pattern.length) {
      throw new InvalidValueException("LIKE pattern must not end with escape character");
    }
    return pattern[pattern[at] == '\\' ? at + 1 : at];
  }
}
