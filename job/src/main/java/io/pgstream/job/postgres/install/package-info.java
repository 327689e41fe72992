/** Installs a stream, and recovers one from a gap. */
@NullMarked
package io.pgstream.job.postgres.install;

import org.jspecify.annotations.NullMarked;
