/**
 * The third step: a format turns a row change into the bytes of its records, and reads them back.
 */
@NullMarked
package io.pgstream.udfs.format;

import org.jspecify.annotations.NullMarked;
