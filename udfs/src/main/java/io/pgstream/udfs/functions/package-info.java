/**
 * The Flink SQL module {@code pgstream}, whose functions make and edit envelopes from any source.
 */
@NullMarked
package io.pgstream.udfs.functions;

import org.jspecify.annotations.NullMarked;
