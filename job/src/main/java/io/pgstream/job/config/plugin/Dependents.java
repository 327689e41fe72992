package io.pgstream.job.config.plugin;

import java.net.URL;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The classes that depend on Kafka's client or the driver, directly or through others. Only those
 * need a copy, so a plugin's libraries, such as a cloud's SDK, keep their names and their
 * resources.
 *
 * <p>It goes by whole packages, because a copy could not reach the package-private classes that it
 * left behind.
 */
final class Dependents {
  /** Flink and the loggers are shared with the job, though Log4j has an appender for Kafka. */
  private static final Pattern SHARED =
      Pattern.compile(
          "(io\\.pgstream|org\\.slf4j|ch\\.qos\\.logback|org\\.apache\\.(flink|log4j|logging|commons\\.logging))\\..*");

  /** What the classes of one package mention. */
  private record Uses(boolean relocated, Set<String> classes) {}

  private final Map<String, Optional<URL>> files = new HashMap<>();
  private final Map<String, Uses> usesByFolder = new HashMap<>();
  private final Set<String> independentFolders = new HashSet<>();

  synchronized boolean contains(String className) {
    Set<String> seen = new HashSet<>();
    Deque<String> waiting = new ArrayDeque<>(List.of(className));
    while (!waiting.isEmpty()) {
      URL file = files.computeIfAbsent(waiting.pop(), Dependents::candidate).orElse(null);
      if (file == null) {
        continue;
      }
      String folder = file.toString().substring(0, file.toString().lastIndexOf('/'));
      if (!independentFolders.contains(folder) && seen.add(folder)) {
        Uses uses = usesByFolder.computeIfAbsent(folder, key -> usesOfPackage(file));
        if (uses.relocated()) {
          return true;
        }
        waiting.addAll(uses.classes());
      }
    }
    independentFolders.addAll(seen);
    return false;
  }

  /** Empty for a class that is never copied. The JDK's own have the protocol {@code jrt}. */
  private static Optional<URL> candidate(String className) {
    return SHARED.matcher(className).matches() || Relocation.covers(className)
        ? Optional.empty()
        : Optional.ofNullable(ClassPath.find(className))
            .filter(file -> file.getProtocol().matches("jar|file"));
  }

  private static Uses usesOfPackage(URL file) {
    Set<String> classes = new HashSet<>();
    ClassPath.readPackageOf(file).forEach(bytes -> classes.addAll(Bytecode.mentioned(bytes)));
    return new Uses(classes.stream().anyMatch(Relocation::covers), classes);
  }
}
