/** What the tools share: reading topics, and waiting for the job. */
@NullMarked
package io.pgstream.job.tools;

import org.jspecify.annotations.NullMarked;
