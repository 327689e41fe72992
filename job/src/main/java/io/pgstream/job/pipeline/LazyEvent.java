package io.pgstream.job.pipeline;

import io.pgstream.event.Event;
import io.pgstream.event.EventSerializer;
import io.pgstream.job.pipeline.wire.Match;
import io.pgstream.udfs.change.RowChange;
import io.pgstream.udfs.format.Formats;
import io.pgstream.udfs.json.Json;
import io.pgstream.udfs.rule.Rule;
import io.pgstream.udfs.serial.ImmutableSerializer;
import io.pgstream.udfs.serial.SerializedType;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.jspecify.annotations.Nullable;

/**
 * An event whose value is written only if someone asks for it. A changelog in Flink SQL reads the
 * typed change instead. It uses the rule that made it, so it stays on that thread; serialized, it
 * is the finished event.
 */
@Internal
public final class LazyEvent {
  public static final TypeInformation<LazyEvent> TYPE =
      new SerializedType<>(LazyEvent.class, new Serializer());

  private final Event withoutValue;
  private final Supplier<Event> build;
  private final Supplier<@Nullable RowChange> change;
  private @Nullable Event built;

  LazyEvent(Rule rule, Match.Wanted wanted) {
    withoutValue = rule.buildWithoutValue(wanted.change(), wanted.record());
    build = () -> rule.build(wanted.change(), wanted.record());
    change = () -> rule.rowChange(wanted.change());
  }

  public LazyEvent(Event finished) {
    withoutValue = finished;
    build = () -> finished;
    change = () -> null;
  }

  /** Its value need not be there, nor the failure of a payload expression. */
  public Event withoutValue() {
    return withoutValue;
  }

  public Event event() {
    if (built == null) {
      built = build.get();
    }
    return built;
  }

  /**
   * An event that was stored finished is read back by its format. Empty if it is no change to a
   * row.
   */
  public Optional<RowChange> change() {
    RowChange typed = change.get();
    return typed != null
        ? Optional.of(typed)
        : Formats.decode(Json.ofRecord(event().value()), withoutValue.commitMillis()).asChange();
  }

  private static final class Serializer extends ImmutableSerializer<LazyEvent> {
    private static final long serialVersionUID = 1L;
    private static final EventSerializer EVENTS = new EventSerializer();

    @Override
    public void serialize(LazyEvent lazy, DataOutputView out) throws IOException {
      EVENTS.serialize(lazy.event(), out);
    }

    @Override
    public LazyEvent deserialize(DataInputView in) throws IOException {
      return new LazyEvent(EVENTS.deserialize(in));
    }

    @Override
    public TypeSerializerSnapshot<LazyEvent> snapshotConfiguration() {
      throw new UnsupportedOperationException("Records in flight cannot be kept in state");
    }
  }
}
