package io.pgstream.job.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.pgstream.job.error.PgstreamException;
import io.pgstream.job.postgres.Lsn;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;

/** The stored form of a {@link LogSplit}. Every later release must read every version of it. */
public final class LogSplitSerializer implements SimpleVersionedSerializer<LogSplit> {
  @Override
  public int getVersion() {
    return 1;
  }

  @Override
  public byte[] serialize(LogSplit split) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(256);
    out.writeUTF(split.streamIdentity().toString());
    out.writeInt(split.generation());
    out.writeLong(split.position().lsn().value());
    out.writeLong(split.position().ordinal());
    out.writeInt(split.definitions().size());
    for (Map.Entry<Integer, String> definition : split.definitions().entrySet()) {
      byte[] json = definition.getValue().getBytes(UTF_8);
      out.writeInt(definition.getKey());
      out.writeInt(json.length);
      out.write(json);
    }
    return out.getCopyOfBuffer();
  }

  @Override
  public LogSplit deserialize(int version, byte[] bytes) throws IOException {
    if (version != 1) {
      throw new PgstreamException(
              "This checkpoint was written by a later pgstream. Run that version.")
          .withoutRestart();
    }
    DataInputDeserializer in = new DataInputDeserializer(bytes);
    UUID identity = UUID.fromString(in.readUTF());
    int generation = in.readInt();
    Position position = new Position(new Lsn(in.readLong()), in.readLong());
    Map<Integer, String> definitions = new HashMap<>();
    for (int left = in.readInt(); left > 0; left--) {
      int table = in.readInt();
      byte[] json = new byte[in.readInt()];
      in.readFully(json);
      definitions.put(table, new String(json, UTF_8));
    }
    return new LogSplit(identity, generation, position, definitions);
  }
}
