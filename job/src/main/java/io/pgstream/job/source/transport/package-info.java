/**
 * Gets pgoutput's messages out of Postgres: over the replication protocol, or by COPY when far
 * behind.
 */
@NullMarked
package io.pgstream.job.source.transport;

import org.jspecify.annotations.NullMarked;
