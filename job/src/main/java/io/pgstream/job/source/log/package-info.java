/** Turns the log's messages into changes, and keeps the position that a checkpoint stores. */
@NullMarked
package io.pgstream.job.source.log;

import org.jspecify.annotations.NullMarked;
