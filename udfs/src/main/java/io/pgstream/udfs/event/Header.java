package io.pgstream.udfs.event;

import org.jspecify.annotations.Nullable;

public record Header(String name, byte @Nullable [] value) {}
