package io.pgstream.udfs.change;

import org.apache.flink.annotation.Internal;

@Internal
public enum Operation {
  INSERT,
  UPDATE,
  DELETE,
  TRUNCATE
}
