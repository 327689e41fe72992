/**
 * Debezium's records as Debezium 3.7 makes them: schemas and values, and apart from those their
 * JSON.
 */
@NullMarked
package io.pgstream.udfs.debezium;

import org.jspecify.annotations.NullMarked;
