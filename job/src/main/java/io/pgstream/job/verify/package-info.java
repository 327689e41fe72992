/** Compares a subscription's topics with its tables, and has the job mend what differs. */
@NullMarked
package io.pgstream.job.verify;

import org.jspecify.annotations.NullMarked;
