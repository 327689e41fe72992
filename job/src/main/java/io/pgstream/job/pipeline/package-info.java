/** What lies between the log and the sink: matching, the shuffle and formatting. */
@NullMarked
package io.pgstream.job.pipeline;

import org.jspecify.annotations.NullMarked;
