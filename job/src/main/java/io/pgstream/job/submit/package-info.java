/**
 * What is checked and held while a job is put together, so that a mistake is one line and not a
 * restart loop.
 */
@NullMarked
package io.pgstream.job.submit;

import org.jspecify.annotations.NullMarked;
