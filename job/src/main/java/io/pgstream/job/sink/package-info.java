/** The sink: it sends events or dead letters, and records what has been committed. */
@NullMarked
package io.pgstream.job.sink;

import org.jspecify.annotations.NullMarked;
