/** The Flink source that reads a stream's replication slot. */
@NullMarked
package io.pgstream.job.source;

import org.jspecify.annotations.NullMarked;
