package io.pgstream.udfs.format;

import io.pgstream.udfs.change.TakeOverOffset;
import io.pgstream.udfs.change.WantedLogItems;
import java.io.Serializable;
import java.util.Map;
import org.apache.flink.annotation.Internal;

/**
 * What events take from the stream that sends them.
 *
 * @param formatOptions by format, the options in its section of the config file
 * @param mendsMirrors whether the job compares mirrors with their tables, so that a TRUNCATE needs
 *     no record
 */
@Internal
public record StreamSettings(
    String defaultTopic,
    String name,
    String database,
    String version,
    String runId,
    Map<String, Map<String, String>> formatOptions,
    TakeOverOffset takeOverOffset,
    boolean mendsMirrors)
    implements Serializable {
  /** For events that need nothing of their stream but a topic. */
  public static StreamSettings ofTopic(String defaultTopic) {
    return new StreamSettings(defaultTopic, "", "", "", "", Map.of(), TakeOverOffset.NONE, false);
  }

  public StreamSettings mendingMirrors() {
    return new StreamSettings(
        defaultTopic, name, database, version, runId, formatOptions, takeOverOffset, true);
  }

  public WantedLogItems wantedLogItems() {
    return Formats.ALL.stream()
        .map(format -> format.wantedLogItems(this))
        .reduce(WantedLogItems.NONE, WantedLogItems::and);
  }

  /** It leaves out the options, among which are salts and passwords. */
  @Override
  public String toString() {
    return "Settings of " + name;
  }
}
