package io.pgstream.job.pipeline.wire;

import io.pgstream.udfs.change.LogItem;
import io.pgstream.udfs.serial.ImmutableSerializer;
import io.pgstream.udfs.serial.SerializedType;
import java.io.IOException;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

/** The types of the batches between pgstream's operators. */
@Internal
public final class WireType {
  public static final TypeInformation<Batch<LogItem>> LOG =
      new SerializedType<>(Batch.class, new LogItems());
  public static final TypeInformation<Batch<Match>> MATCHES =
      new SerializedType<>(Batch.class, new Matches());

  private WireType() {}

  private abstract static class InFlight<T> extends ImmutableSerializer<Batch<T>> {
    private static final long serialVersionUID = 1L;

    @Override
    public TypeSerializerSnapshot<Batch<T>> snapshotConfiguration() {
      throw new UnsupportedOperationException(
          "Records in flight have no stable format and cannot be kept in state");
    }
  }

  private static final class LogItems extends InFlight<LogItem> {
    private static final long serialVersionUID = 1L;

    @Override
    public void serialize(Batch<LogItem> batch, DataOutputView target) throws IOException {
      new WireWriter(target).batch(batch, WireWriter::item);
    }

    @Override
    public Batch<LogItem> deserialize(DataInputView source) throws IOException {
      return new WireReader(source).batch(WireReader::item);
    }
  }

  private static final class Matches extends InFlight<Match> {
    private static final long serialVersionUID = 1L;

    @Override
    public void serialize(Batch<Match> batch, DataOutputView target) throws IOException {
      new WireWriter(target).batch(batch, WireWriter::match);
    }

    @Override
    public Batch<Match> deserialize(DataInputView source) throws IOException {
      return new WireReader(source).batch(WireReader::match);
    }
  }
}
