/** The third step: the records that a change becomes, and their bytes. */
@NullMarked
package io.pgstream.udfs.format;

import org.jspecify.annotations.NullMarked;
