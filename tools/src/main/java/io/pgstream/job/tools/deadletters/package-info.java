/** The dead letters that are still open, and sending them again. */
@NullMarked
package io.pgstream.job.tools.deadletters;

import org.jspecify.annotations.NullMarked;
