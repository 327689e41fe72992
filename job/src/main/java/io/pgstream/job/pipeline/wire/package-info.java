/** What travels between operators, and its bytes. None of it is ever stored in a checkpoint. */
@NullMarked
package io.pgstream.job.pipeline.wire;

import org.jspecify.annotations.NullMarked;
