/** Makes Flink's rows of a table's changes and of events. */
@NullMarked
package io.pgstream.job.sql.rows;

import org.jspecify.annotations.NullMarked;
