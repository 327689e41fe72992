/**
 * Flink SQL: the connectors {@code pgstream}, {@code pgstream-cdc} and {@code pgstream-kafka}, and
 * the catalog.
 */
@NullMarked
package io.pgstream.job.table;

import org.jspecify.annotations.NullMarked;
