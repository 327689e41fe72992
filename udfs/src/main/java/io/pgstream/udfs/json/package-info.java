/** JSON as Postgres's jsonb sees it: a tree, its parser, and a buffer that writes bytes. */
@NullMarked
package io.pgstream.udfs.json;

import org.jspecify.annotations.NullMarked;
