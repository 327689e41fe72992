/** The second step: the topic, key and headers that a subscription gives a change. */
@NullMarked
package io.pgstream.udfs.route;

import org.jspecify.annotations.NullMarked;
