package io.pgstream.job.config.plugin;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.JarURLConnection;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The class files that the job can see: its own, the plugins folder's and a cluster's. */
final class ClassPath {
  static final ClassLoader LOADER = requireNonNull(ClassPath.class.getClassLoader());

  private ClassPath() {}

  static @Nullable URL find(String className) {
    return LOADER.getResource(className.replace('.', '/') + ".class");
  }

  static byte[] read(URL file) {
    try {
      URLConnection connection = file.openConnection();
      // A cached jar is shared with other jobs, and stays open after this one.
      connection.setUseCaches(false);
      try (InputStream in = connection.getInputStream()) {
        return in.readAllBytes();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** This class file and the others of its folder, which may be in a jar. */
  static List<byte[]> readPackageOf(URL file) {
    try {
      if (!(file.openConnection() instanceof JarURLConnection entry)) {
        return readBeside(Path.of(file.toURI()));
      }
      try (FileSystem jar = FileSystems.newFileSystem(Path.of(entry.getJarFileURL().toURI()))) {
        return readBeside(jar.getPath("/", entry.getEntryName()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }

  private static List<byte[]> readBeside(Path file) throws IOException {
    List<byte[]> classes = new ArrayList<>();
    try (Stream<Path> files = Files.list(requireNonNull(file.getParent()))) {
      for (Path other : files.filter(path -> path.toString().endsWith(".class")).toList()) {
        classes.add(Files.readAllBytes(other));
      }
    }
    return classes;
  }
}
