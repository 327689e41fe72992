package io.pgstream.job.wire;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.Event;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/** Records are never changed once they are emitted, so chained operators share them uncopied. */
public abstract class WireSerializer<T> extends TypeSerializerSingleton<T> {
  private static final long serialVersionUID = 1L;

  @Override
  public boolean isImmutableType() {
    return true;
  }

  @Override
  public @Nullable T createInstance() {
    return null;
  }

  @Override
  public T copy(T from) {
    return from;
  }

  @Override
  public T copy(T from, T reuse) {
    return from;
  }

  @Override
  public void copy(DataInputView source, DataOutputView target) throws IOException {
    serialize(deserialize(source), target);
  }

  @Override
  public int getLength() {
    return -1;
  }

  @Override
  public T deserialize(T reuse, DataInputView source) throws IOException {
    return deserialize(source);
  }

  @Override
  public TypeSerializerSnapshot<T> snapshotConfiguration() {
    throw new UnsupportedOperationException(
        "Records in flight have no stable format and cannot be kept in state");
  }

  static final class Changes extends WireSerializer<Batch<Change>> {
    private static final long serialVersionUID = 1L;

    @Override
    public void serialize(Batch<Change> batch, DataOutputView target) throws IOException {
      new WireWriter(target).batch(batch, WireWriter::change);
    }

    @Override
    public Batch<Change> deserialize(DataInputView source) throws IOException {
      return new WireReader(source).batch(WireReader::change);
    }
  }

  static final class Matches extends WireSerializer<Batch<Match>> {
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

  static final class Events extends WireSerializer<Event> {
    private static final long serialVersionUID = 1L;

    @Override
    public void serialize(Event event, DataOutputView target) throws IOException {
      new WireWriter(target).event(event);
    }

    @Override
    public Event deserialize(DataInputView source) throws IOException {
      return new WireReader(source).event();
    }
  }
}
