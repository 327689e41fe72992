/**
 * What every part of the job shares: failures that a user can act on, and progress.
 *
 * <p>Each package below uses only those before it: {@code config}, {@code postgres}, {@code
 * pipeline}, {@code source}, {@code sink}, {@code sql}, {@code run}, {@code tools} and {@code cli}.
 * The last three are in the module {@code tools}.
 */
@NullMarked
package io.pgstream.job;

import org.jspecify.annotations.NullMarked;
