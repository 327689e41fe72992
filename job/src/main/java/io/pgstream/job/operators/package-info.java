/** The two operators between the source and the sink, and the shuffle between them. */
@NullMarked
package io.pgstream.job.operators;

import org.jspecify.annotations.NullMarked;
