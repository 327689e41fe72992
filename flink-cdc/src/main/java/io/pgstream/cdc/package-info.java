/** Makes pgstream's events of what Flink CDC's Postgres source reads. */
@NullMarked
package io.pgstream.cdc;

import org.jspecify.annotations.NullMarked;
