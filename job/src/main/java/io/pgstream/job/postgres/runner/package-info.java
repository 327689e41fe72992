/** Makes one job the runner of a stream, and tells a deployment from a copy of it. */
@NullMarked
package io.pgstream.job.postgres.runner;

import org.jspecify.annotations.NullMarked;
