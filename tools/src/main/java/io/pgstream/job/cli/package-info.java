/** The command line. */
@NullMarked
package io.pgstream.job.cli;

import org.jspecify.annotations.NullMarked;
