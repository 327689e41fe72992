/** Adds a table's reader to the plan of a job. */
@NullMarked
package io.pgstream.job.sql.scan;

import org.jspecify.annotations.NullMarked;
