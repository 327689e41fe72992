package io.pgstream.udfs.json;

import org.apache.flink.annotation.Internal;

/**
 * Text that is not a value of its type. The message never quotes the value, as it may be logged.
 */
@Internal
public final class InvalidValueException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final boolean isOfOmittedValue;

  public InvalidValueException(String message) {
    this(message, false);
  }

  /**
   * @param isOfOmittedValue whether it is thrown for reading a value that was too large to keep
   */
  public InvalidValueException(String message, boolean isOfOmittedValue) {
    super(message, null, false, false);
    this.isOfOmittedValue = isOfOmittedValue;
  }

  public boolean isOfOmittedValue() {
    return isOfOmittedValue;
  }

  /** With the name of the expression that raised it. */
  public InvalidValueException in(String expression) {
    return new InvalidValueException(expression + ": " + getMessage(), isOfOmittedValue);
  }
}
