/**
 * Users' own classes for Kafka's client and the JDBC driver, such as login modules.
 *
 * <p>The jar has those two libraries under names of its own, so a class that was compiled against
 * the stock ones does not fit them. Three steps make it fit:
 *
 * <ol>
 *   <li>{@link io.pgstream.job.config.plugin.Plugins} changes a setting that names such a class to
 *       name a copy of it.
 *   <li>{@code CopyLoader} makes the copy from the class path, with its references changed.
 *   <li>Both libraries ask the thread's class loader for what a setting names, so {@code Plugins}
 *       extends that loader on each thread that opens a connection.
 * </ol>
 *
 * <p>A copy has a name of its own. So the extended loader hides nothing, and a cluster's own Kafka
 * connector can use the original on the same thread.
 */
@NullMarked
package io.pgstream.job.config.plugin;

import org.jspecify.annotations.NullMarked;
