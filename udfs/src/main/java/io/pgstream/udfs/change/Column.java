package io.pgstream.udfs.change;

public record Column(String name, int type, int modifier) {}
