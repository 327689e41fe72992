/**
 * Debezium's envelope and value encodings, as Debezium 3.7 writes them through Connect's
 * JsonConverter.
 */
@NullMarked
package io.pgstream.udfs.debezium;

import org.jspecify.annotations.NullMarked;
