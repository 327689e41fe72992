package io.pgstream.job.tools.deadletters;

import io.pgstream.event.Event;

/** What a letter becomes through its subscription as that is now. */
sealed interface RebuiltEvent {
  /**
   * @param ifKeyIsKnown it only removes a key, and so is not needed in a topic that never had that
   */
  record Ready(Event event, boolean ifKeyIsKnown) implements RebuiltEvent {}

  /** The subscription no longer wants it. */
  record Unwanted() implements RebuiltEvent {}

  record Stuck(String reason) implements RebuiltEvent {}

  static RebuiltEvent of(Event event) {
    return event.failure() == null
        ? new Ready(event, false)
        : new Stuck("it still fails: " + event.failure());
  }
}
