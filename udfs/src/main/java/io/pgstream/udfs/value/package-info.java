/** Postgres's types, and values in Postgres's text form on their way to JSON. */
@NullMarked
package io.pgstream.udfs.value;

import org.jspecify.annotations.NullMarked;
