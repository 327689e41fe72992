/**
 * Topics and transactions in Kafka. Only this package uses the classes of Flink's Kafka connector,
 * many of which are internal to it.
 */
@NullMarked
package io.pgstream.job.sink.kafka;

import org.jspecify.annotations.NullMarked;
