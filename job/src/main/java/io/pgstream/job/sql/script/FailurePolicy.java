package io.pgstream.job.sql.script;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.PgstreamException;
import java.io.Serializable;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.runtime.execution.CancelTaskException;
import org.apache.flink.streaming.runtime.io.RecordWriterOutput;
import org.apache.flink.streaming.runtime.tasks.ExceptionInChainedOperatorException;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a SQL operator's failure. One that a row causes would come again at each restart,
 * so it ends the job. Any other is tried again. Messages can quote a value, so both kinds lose
 * them.
 *
 * @param place the script's file and line
 */
record FailurePolicy(String place, String operator) implements Serializable {
  /** Code that works on its arguments alone. Flink's generated classes have no package. */
  private static final Pattern PURE_CODE =
      Pattern.compile(
          "[^.]+|(org\\.apache\\.flink\\.(table|shaded\\.(jackson2|com\\.jayway))|io\\.pgstream\\.udfs)\\..*");

  /** Code that throws on its caller's behalf. */
  private static final Pattern LIBRARY_CODE =
      Pattern.compile("(java|jdk|sun|org\\.apache\\.commons|org\\.apache\\.flink\\.util)\\..*");

  Throwable inPlaceOf(Throwable failure) {
    List<Throwable> causes =
        Stream.<@Nullable Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(20)
            .toList();
    if (causes.stream().anyMatch(FailurePolicy::isNotTheOperators)) {
      return failure;
    }
    Throwable root = causes.get(causes.size() - 1);
    String what =
        causes.stream()
                .map(FailurePolicy::withoutValues)
                .distinct()
                .collect(joining(", caused by "))
            + thrower(root).map(FailurePolicy::where).orElse("");
    if (causes.stream().anyMatch(FailurePolicy::isFromALookup) || !isCausedByARow(root)) {
      return new PgstreamException(
          place + ": " + operator + " failed with " + what + ". The job tries again.");
    }
    return new PgstreamException(
            place
                + ": a row fails "
                + operator
                + " with "
                + what
                + ". Its value is not shown. Use TRY_CAST in place of CAST, or keep such rows out with CASE or WHERE, and run the script again.")
        .withoutRestart();
  }

  /** It is a later operator's, the task's or the JVM's, or is in pgstream's words already. */
  private static boolean isNotTheOperators(Throwable cause) {
    return cause instanceof ExceptionInChainedOperatorException
        || passes(cause, RecordWriterOutput.class)
        || cause instanceof CancelTaskException
        || cause instanceof InterruptedException
        || (cause instanceof Error && !(cause instanceof StackOverflowError))
        || cause instanceof PgstreamException;
  }

  /** What another system answers can change, however the answer fails. */
  private static boolean isFromALookup(Throwable cause) {
    return Stream.of(cause.getStackTrace())
        .anyMatch(frame -> frame.getMethodName().equals("lookup"));
  }

  private static boolean isCausedByARow(Throwable root) {
    return root instanceof NumberFormatException
        || root instanceof ArithmeticException
        || root instanceof DateTimeException
        // JsonPath's have no stack trace.
        || PURE_CODE.matcher(root.getClass().getName()).matches()
        // As from a regular expression on a long text.
        || root instanceof StackOverflowError
        || thrower(root)
            .filter(frame -> PURE_CODE.matcher(frame.getClassName()).matches())
            .isPresent();
  }

  private static boolean passes(Throwable cause, Class<?> code) {
    return Stream.of(cause.getStackTrace())
        .anyMatch(frame -> frame.getClassName().equals(code.getName()));
  }

  private static Optional<StackTraceElement> thrower(Throwable cause) {
    return Stream.of(cause.getStackTrace())
        .filter(frame -> !LIBRARY_CODE.matcher(frame.getClassName()).matches())
        .findFirst();
  }

  private static String where(StackTraceElement frame) {
    return " in " + frame.getClassName().replaceFirst(".*\\.", "") + "." + frame.getMethodName();
  }

  /** Its type, and its message only if that names an address, or a column and its constraint. */
  private static String withoutValues(Throwable cause) {
    String type = cause.getClass().getSimpleName();
    if (cause instanceof SQLException refusal) {
      return type + " (SQLSTATE " + refusal.getSQLState() + ")";
    }
    return cause instanceof SocketException
            || cause instanceof SocketTimeoutException
            || cause instanceof UnknownHostException
            || type.equals("EnforcerException")
        ? type + " (" + cause.getMessage() + ")"
        : type;
  }
}
