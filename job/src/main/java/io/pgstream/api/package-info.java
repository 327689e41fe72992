/** pgstream in a DataStream job. The main job and the SQL connectors are built from it too. */
@NullMarked
package io.pgstream.api;

import org.jspecify.annotations.NullMarked;
