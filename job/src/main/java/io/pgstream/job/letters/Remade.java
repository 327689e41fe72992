package io.pgstream.job.letters;

import io.pgstream.event.Event;

/** What a letter becomes through its subscription as that is now. */
sealed interface Remade {
  /**
   * @param ifKeyIsKnown it only removes a key, and so is not needed in a topic that never had that
   */
  record Ready(Event event, boolean ifKeyIsKnown) implements Remade {}

  /** The subscription no longer wants it. */
  record Unwanted() implements Remade {}

  record Stuck(String reason) implements Remade {}

  static Remade of(Event event) {
    return event.failure() == null
        ? new Ready(event, false)
        : new Stuck("it still fails: " + event.failure());
  }
}
