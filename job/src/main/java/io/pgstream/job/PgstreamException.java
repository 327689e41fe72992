package io.pgstream.job;

import static java.util.Objects.requireNonNull;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.runtime.throwable.ThrowableAnnotation;
import org.apache.flink.runtime.throwable.ThrowableType;
import org.apache.flink.util.SerializedThrowable;
import org.jspecify.annotations.Nullable;

/** A failure whose message is one line that says what is wrong, where, and the remedy. */
@Internal
public final class PgstreamException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public PgstreamException(String message) {
    super(oneLine(message), null, false, false);
  }

  public PgstreamException(String message, Throwable cause) {
    super(oneLine(message), cause, false, false);
  }

  /** Events are missing or would be, and only the operator may decide to go on. */
  public static PgstreamException gap(long stream, String finding) {
    return gap("Stream " + stream, finding);
  }

  public static PgstreamException gap(String stream, String finding) {
    return new PgstreamException(stream + " has a gap: " + finding + ". Run \"pgstream recover\".");
  }

  public static RuntimeException laterCheckpoint() {
    return new PgstreamException(
            "This checkpoint was written by a later pgstream. Run that version.")
        .withoutRestart();
  }

  /** This failure, in the form that ends a Flink job whatever its restart strategy. */
  public RuntimeException withoutRestart() {
    return new Final(this);
  }

  /** Flink logs a failure's own message, so this one has ours. */
  @ThrowableAnnotation(ThrowableType.NonRecoverableError)
  private static final class Final extends SuppressRestartsException {
    private static final long serialVersionUID = 1L;

    Final(PgstreamException cause) {
      super(cause);
    }

    @Override
    public @Nullable String getMessage() {
      return requireNonNull(getCause()).getMessage();
    }
  }

  /**
   * The line to show for any failure: ours if there is one among its causes, else the first cause.
   */
  public static String describe(Throwable failure) {
    Throwable cause = failure;
    while (true) {
      if (cause instanceof SerializedThrowable serialized) {
        cause = serialized.deserializeError(PgstreamException.class.getClassLoader());
      }
      if (cause instanceof PgstreamException) {
        return String.valueOf(cause.getMessage());
      } else if (cause.getCause() == null) {
        return oneLine(cause.toString());
      }
      cause = cause.getCause();
    }
  }

  private static String oneLine(String text) {
    return ControlCharacters.escape(text.strip().replaceAll("\\s*\\R\\s*", " "));
  }
}
