/**
 * Backfills. A table's rows are read in chunks beside the stream; each chunk joins the stream at a
 * marker that its reader then writes to the log.
 */
@NullMarked
package io.pgstream.job.source.backfill;

import org.jspecify.annotations.NullMarked;
