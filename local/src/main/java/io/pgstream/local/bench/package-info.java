/** The benchmark: pgstream and its peers, in turn, on the same work. */
@NullMarked
package io.pgstream.local.bench;

import org.jspecify.annotations.NullMarked;
