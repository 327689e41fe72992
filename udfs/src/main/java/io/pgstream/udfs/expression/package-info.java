/**
 * Evaluates expressions as Postgres does. Postgres itself parses each one and resolves its types
 * and functions; {@code Node} reads that tree, {@code Binder} binds it to a table, and the result
 * runs for each change. What may arrive here is decided by {@code pgstream.node_obstacle}.
 */
@NullMarked
package io.pgstream.udfs.expression;

import org.jspecify.annotations.NullMarked;
