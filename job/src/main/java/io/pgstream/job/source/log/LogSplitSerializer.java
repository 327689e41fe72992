package io.pgstream.job.source.log;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.store.StoredFormats;
import io.pgstream.job.source.backfill.BackfillProgress;
import io.pgstream.udfs.serial.Fields;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The stored form of a {@link LogSplit}. Every later release must read every version of it. */
@Internal
public final class LogSplitSerializer implements SimpleVersionedSerializer<LogSplit> {
  private static final int OMITTED = -1;

  @Override
  public int getVersion() {
    return 2;
  }

  @Override
  public byte[] serialize(LogSplit split) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    out.writeUTF(split.streamIdentity().toString());
    out.writeInt(split.generation());
    out.writeInt(split.timeline());
    out.writeLong(split.position().lsn().value());
    out.writeLong(split.position().ordinal());
    out.writeLong(split.position().messages());
    out.writeLong(split.acknowledged().value());
    out.writeLong(split.previousEnd());
    Integer omittedHash = split.omittedHash();
    out.writeInt(omittedHash == null ? split.definitions().size() : OMITTED);
    if (omittedHash != null) {
      out.writeInt(omittedHash);
    }
    for (Map.Entry<Integer, String> definition : split.definitions().entrySet()) {
      out.writeInt(definition.getKey());
      Fields.writeText(definition.getValue(), out);
    }
    out.writeInt(split.backfills().size());
    for (Map.Entry<String, BackfillProgress> backfill : split.backfills().entrySet()) {
      Fields.writeText(backfill.getKey(), out);
      Fields.writeText(requireNonNullElse(backfill.getValue().cursor(), ""), out);
      out.writeLong(backfill.getValue().rows());
      out.writeBoolean(backfill.getValue().done());
    }
    out.writeInt(split.notYetVisible().size());
    for (int xid : split.notYetVisible()) {
      out.writeInt(xid);
    }
    out.writeInt(split.backfilledStates().size());
    for (String table : split.backfilledStates()) {
      Fields.writeText(table, out);
    }
    return out.getCopyOfBuffer();
  }

  @Override
  public LogSplit deserialize(int version, byte[] bytes) throws IOException {
    if (version > getVersion()) {
      throw PgstreamException.laterCheckpoint();
    }
    DataInputDeserializer in = new DataInputDeserializer(bytes);
    UUID identity = UUID.fromString(in.readUTF());
    int generation = in.readInt();
    int timeline = in.readInt();
    Position position =
        new Position(new Lsn(in.readLong()), in.readLong(), version < 2 ? 0 : in.readLong());
    Lsn acknowledged = new Lsn(in.readLong());
    long previousEnd = in.readLong();
    Map<Integer, String> definitions = new HashMap<>();
    int count = in.readInt();
    Integer omittedHash = count == OMITTED ? in.readInt() : null;
    for (int left = count; left > 0; left--) {
      definitions.put(in.readInt(), Fields.readText(in));
    }
    Map<String, BackfillProgress> backfills = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      String id = Fields.readText(in);
      String cursor = Fields.readText(in);
      backfills.put(
          id,
          new BackfillProgress(cursor.isEmpty() ? null : cursor, in.readLong(), in.readBoolean()));
    }
    Set<Integer> notYetVisible = new HashSet<>();
    for (int left = version < 2 ? 0 : in.readInt(); left > 0; left--) {
      notYetVisible.add(in.readInt());
    }
    Set<String> backfilledStates =
        new HashSet<>(version < 2 ? Set.of(StoredFormats.ALL_SUBSCRIBED_TABLES) : Set.of());
    for (int left = version < 2 ? 0 : in.readInt(); left > 0; left--) {
      backfilledStates.add(Fields.readText(in));
    }
    return new LogSplit(
        identity,
        generation,
        timeline,
        position,
        acknowledged,
        previousEnd,
        definitions,
        omittedHash,
        backfills,
        notYetVisible,
        backfilledStates);
  }
}
