/** The config file, and the settings that it gives to Postgres, Kafka and Flink. */
@NullMarked
package io.pgstream.job.config;

import org.jspecify.annotations.NullMarked;
