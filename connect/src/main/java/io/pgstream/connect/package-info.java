/**
 * Runs Kafka Connect's transforms and converters. The job loads this in a class loader of its own,
 * so the main jar needs none of it.
 */
@NullMarked
package io.pgstream.connect;

import org.jspecify.annotations.NullMarked;
