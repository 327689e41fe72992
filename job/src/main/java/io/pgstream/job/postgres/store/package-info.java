/** pgstream's own tables, as typed calls. No other package has SQL that names them. */
@NullMarked
package io.pgstream.job.postgres.store;

import org.jspecify.annotations.NullMarked;
