package io.pgstream.job.config.plugin;

import java.net.URL;
import org.jspecify.annotations.Nullable;

/** Loads copies of plugins' classes that use the jar's own Kafka client and driver. */
final class CopyLoader extends ClassLoader {
  static final String PREFIX = "io.pgstream.plugged.";

  static {
    registerAsParallelCapable();
  }

  private final Dependents dependents = new Dependents();

  CopyLoader() {
    super("pgstream plugins", ClassPath.LOADER);
  }

  /** The name by which the jar's own Kafka client and driver can use a class. */
  String nameOf(String className) {
    if (Relocation.covers(className)) {
      return Relocation.apply(className);
    }
    return Relocation.isInEffect() && dependents.contains(className)
        ? PREFIX + className
        : className;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    URL original = name.startsWith(PREFIX) ? ClassPath.find(name.substring(PREFIX.length())) : null;
    if (original == null) {
      throw new ClassNotFoundException(name);
    }
    byte[] copy = Bytecode.renamed(ClassPath.read(original), this::nameOf);
    return defineClass(name, copy, 0, copy.length);
  }

  /** A class may look for a file in its own package. */
  @Override
  protected @Nullable URL findResource(String name) {
    return name.startsWith(PREFIX.replace('.', '/'))
        ? ClassPath.LOADER.getResource(name.substring(PREFIX.length()))
        : null;
  }
}
