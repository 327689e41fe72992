/** Flink's Kafka sink, wrapped so that no event stalls it and no failed commit goes unnoticed. */
@NullMarked
package io.pgstream.job.sink;

import org.jspecify.annotations.NullMarked;
