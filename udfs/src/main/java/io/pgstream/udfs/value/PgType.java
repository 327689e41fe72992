package io.pgstream.udfs.value;

import java.util.List;
import org.apache.flink.annotation.Internal;

/** A type, as far as its text form depends on it. A domain is its base type. */
@Internal
public sealed interface PgType {
  int oid();

  record Scalar(int oid) implements PgType {}

  record Hstore(int oid) implements PgType {}

  /** The labels are in the enum's order, and so are their oids. */
  record Enumeration(int oid, List<String> labels, List<Integer> labelOids) implements PgType {}

  /** An array of any number of dimensions. */
  record Array(int oid, PgType element, char delimiter) implements PgType {}

  /** int2vector and oidvector: arrays that are written with spaces and no braces. */
  record Vector(int oid, PgType element) implements PgType {}

  record Composite(int oid, List<Field> fields) implements PgType {}

  /** A value that Postgres has already turned into JSON, as a trigger does. */
  record AsJson(int oid) implements PgType {}

  record Field(String name, PgType type) {}
}
