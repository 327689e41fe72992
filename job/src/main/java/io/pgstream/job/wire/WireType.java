package io.pgstream.job.wire;

import io.pgstream.udfs.change.Change;
import io.pgstream.udfs.event.Event;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** Tells Flink how each record is serialized, so that none falls back to Kryo. */
public final class WireType<T> extends TypeInformation<T> {
  public static final WireType<Batch<Change>> CHANGES =
      new WireType<>(Batch.class, new WireSerializer.Changes());
  public static final WireType<Batch<Match>> MATCHES =
      new WireType<>(Batch.class, new WireSerializer.Matches());
  public static final WireType<Event> EVENTS =
      new WireType<>(Event.class, new WireSerializer.Events());

  private static final long serialVersionUID = 1L;

  private final Class<? super T> type;
  private final WireSerializer<T> serializer;

  private WireType(Class<? super T> type, WireSerializer<T> serializer) {
    this.type = type;
    this.serializer = serializer;
  }

  @Override
  public TypeSerializer<T> createSerializer(SerializerConfig config) {
    return serializer;
  }

  @Override
  @SuppressWarnings("unchecked") // A generic type's class is its erasure's.
  public Class<T> getTypeClass() {
    return (Class<T>) type;
  }

  @Override
  public boolean isBasicType() {
    return false;
  }

  @Override
  public boolean isTupleType() {
    return false;
  }

  @Override
  public boolean isKeyType() {
    return false;
  }

  @Override
  public int getArity() {
    return 1;
  }

  @Override
  public int getTotalFields() {
    return 1;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof WireType;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof WireType<?> that && serializer.equals(that.serializer);
  }

  @Override
  public int hashCode() {
    return serializer.hashCode();
  }

  @Override
  public String toString() {
    return serializer.getClass().getSimpleName();
  }
}
