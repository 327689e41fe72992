/** Connections to Postgres, and what the server must offer. */
@NullMarked
package io.pgstream.job.postgres;

import org.jspecify.annotations.NullMarked;
