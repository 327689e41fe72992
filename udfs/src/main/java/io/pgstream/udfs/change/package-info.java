/**
 * What the log says: tables as they were at the time, their subscriptions, and changes to their
 * rows.
 */
@NullMarked
package io.pgstream.udfs.change;

import org.jspecify.annotations.NullMarked;
