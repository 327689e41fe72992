/**
 * Postgres, Kafka and Flink on this machine, for the demo and the tests. None of it is in the jar.
 */
@NullMarked
package io.pgstream.local;

import org.jspecify.annotations.NullMarked;
