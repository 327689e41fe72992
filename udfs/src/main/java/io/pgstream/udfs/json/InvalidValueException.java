package io.pgstream.udfs.json;

/**
 * Text that is not a value of its type. The message never quotes the value, as it may be logged.
 */
public final class InvalidValueException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public InvalidValueException(String message) {
    super(message, null, false, false);
  }
}
