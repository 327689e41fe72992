package io.pgstream.job.wire;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.Part;
import org.jspecify.annotations.Nullable;

/**
 * A record that is wanted, and where it goes.
 *
 * @param rule the place of the rule that wants it among its table's rules, or {@link #BOUNDARY}
 * @param transaction its transaction metadata, as JSON
 */
public record Match(Change change, int rule, Part part, @Nullable String transaction) {
  /** A transaction's BEGIN or END record, which is no rule's. */
  public static final int BOUNDARY = -1;
}
