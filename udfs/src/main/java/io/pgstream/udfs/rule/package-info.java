/** Joins select, route and format for each subscription of a table. */
@NullMarked
package io.pgstream.udfs.rule;

import org.jspecify.annotations.NullMarked;
