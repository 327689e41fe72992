package io.pgstream.udfs.change;

import org.apache.flink.annotation.Internal;

@Internal
public record Column(String name, int type, int modifier) {}
