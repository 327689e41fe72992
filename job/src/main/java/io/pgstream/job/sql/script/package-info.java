/**
 * Finishes the plan of a script that pgstream runs itself: the names of its state, and the guards
 * on its operators.
 */
@NullMarked
package io.pgstream.job.sql.script;

import org.jspecify.annotations.NullMarked;
