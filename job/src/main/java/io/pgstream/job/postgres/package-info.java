/** Ordinary connections to Postgres: installing, and a stream's row, slot and lock. */
@NullMarked
package io.pgstream.job.postgres;

import org.jspecify.annotations.NullMarked;
