/**
 * The Flink SQL connectors and the catalog. Planning only reads: the job installs what it needs as
 * it starts.
 */
@NullMarked
package io.pgstream.job.sql;

import org.jspecify.annotations.NullMarked;
