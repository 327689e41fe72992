package io.pgstream.job.wire;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.Route;

/**
 * A change that is wanted, and where it goes.
 *
 * @param rule the place of the rule that wants it among its table's rules
 */
public record Match(Change change, int rule, Route route) {}
