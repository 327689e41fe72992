package io.pgstream.udfs.change;

public enum Operation {
  INSERT,
  UPDATE,
  DELETE,
  TRUNCATE
}
