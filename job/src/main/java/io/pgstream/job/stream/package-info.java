/** A stream's life in Postgres: its install, its slot, its one runner and its recovery. */
@NullMarked
package io.pgstream.job.stream;

import org.jspecify.annotations.NullMarked;
