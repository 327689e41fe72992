/**
 * Joins select, route and format: for each subscription that is read from the log, and for the
 * changes that triggers store.
 */
@NullMarked
package io.pgstream.udfs.rule;

import org.jspecify.annotations.NullMarked;
