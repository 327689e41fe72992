/** The periodic tasks that run beside the reader, each on a thread and a connection of its own. */
@NullMarked
package io.pgstream.job.source.upkeep;

import org.jspecify.annotations.NullMarked;
