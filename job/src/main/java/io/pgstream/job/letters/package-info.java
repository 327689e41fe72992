/** The dead letters that are still open, and sending them again. */
@NullMarked
package io.pgstream.job.letters;

import org.jspecify.annotations.NullMarked;
