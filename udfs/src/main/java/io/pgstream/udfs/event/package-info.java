/** From changes to events: who wants a change, where it goes, and the envelope that it goes in. */
@NullMarked
package io.pgstream.udfs.event;

import org.jspecify.annotations.NullMarked;
