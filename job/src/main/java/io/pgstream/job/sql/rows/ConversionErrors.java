package io.pgstream.job.sql.rows;

import static java.util.Objects.requireNonNullElse;

import io.pgstream.udfs.json.InvalidValueException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.annotation.Internal;
import org.jspecify.annotations.Nullable;

/** What went wrong as one event was read. */
@Internal
public final class ConversionErrors {
  /** The first value that its declared type could not hold. */
  public @Nullable InvalidValueException misfit;

  /** The declared fields that an object did not have, such as {@code new.status}. */
  final List<String> missing = new ArrayList<>(0);

  void add(InvalidValueException another) {
    misfit = requireNonNullElse(misfit, another);
  }
}
