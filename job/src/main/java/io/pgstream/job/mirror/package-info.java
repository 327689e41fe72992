/**
 * Keeps each mirror's topic equal to its table, by comparing the two whenever a notice asks for it.
 */
@NullMarked
package io.pgstream.job.mirror;

import org.jspecify.annotations.NullMarked;
