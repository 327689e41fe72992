/** The Flink job. {@link io.pgstream.job.Pipeline} shows all of it on one screen. */
@NullMarked
package io.pgstream.job;

import org.jspecify.annotations.NullMarked;
