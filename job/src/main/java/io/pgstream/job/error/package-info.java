/** Failures that a user can act on. */
@NullMarked
package io.pgstream.job.error;

import org.jspecify.annotations.NullMarked;
