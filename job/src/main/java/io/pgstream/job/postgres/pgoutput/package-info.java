/** The messages of Postgres's logical replication protocol, version 1, and their parser. */
@NullMarked
package io.pgstream.job.postgres.pgoutput;

import org.jspecify.annotations.NullMarked;
