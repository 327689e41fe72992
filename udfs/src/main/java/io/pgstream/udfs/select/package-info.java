/** The first step: whether a subscription wants a change. */
@NullMarked
package io.pgstream.udfs.select;

import org.jspecify.annotations.NullMarked;
