/** Moving from a Debezium connector: its config as ours, and its place in the log as our start. */
@NullMarked
package io.pgstream.job.tools.debezium;

import org.jspecify.annotations.NullMarked;
