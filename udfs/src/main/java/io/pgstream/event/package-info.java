/** The events of the Java API. */
@NullMarked
package io.pgstream.event;

import org.jspecify.annotations.NullMarked;
