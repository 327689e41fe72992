package io.pgstream.udfs.json;

import org.apache.flink.annotation.Internal;

/**
 * Text that is not a value of its type. The message never quotes the value, as it may be logged.
 */
@Internal
public final class InvalidValueException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public InvalidValueException(String message) {
    super(message, null, false, false);
  }
}
