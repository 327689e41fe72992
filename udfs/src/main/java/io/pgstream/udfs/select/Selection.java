package io.pgstream.udfs.select;

import io.pgstream.event.Failure;
import org.apache.flink.annotation.Internal;

/** What a subscription makes of a change. */
@Internal
public sealed interface Selection {
  Selection SKIPPED = new Skipped();
  Selection WANTED = new Wanted();

  record Skipped() implements Selection {}

  record Wanted() implements Selection {}

  /** It cannot be told or cannot be sent, so the change becomes a dead letter. */
  record Failed(Failure failure) implements Selection {}
}
