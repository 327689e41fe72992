/** The folders in which an embedded Flink keeps checkpoints. */
@NullMarked
package io.pgstream.job.run.checkpoints;

import org.jspecify.annotations.NullMarked;
