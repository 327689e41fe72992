/**
 * Starting a stream: the checks before it, and the Flink that runs it where there is no cluster.
 */
@NullMarked
package io.pgstream.job.run;

import org.jspecify.annotations.NullMarked;
