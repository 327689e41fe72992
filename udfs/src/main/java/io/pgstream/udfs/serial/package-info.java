/** What Flink needs to move a record between operators. */
@NullMarked
package io.pgstream.udfs.serial;

import org.jspecify.annotations.NullMarked;
