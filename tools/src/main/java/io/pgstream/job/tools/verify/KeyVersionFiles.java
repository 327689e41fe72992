package io.pgstream.job.tools.verify;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.ProgressListener;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.MathUtils;

/**
 * Key versions in temporary files, spread by their keys, so that only a share of the keys is ever
 * in memory.
 */
final class KeyVersionFiles implements AutoCloseable {
  private static final int FILES = 256;

  private record Key(int fold, String text) {}

  private final long bytesAtOnce;
  private final Path folder;
  private final Map<Integer, DataOutputStream> files = new HashMap<>();
  private final long[] counts = new long[FILES];

  /**
   * @param bytesAtOnce a file that is larger is read several times, for a share of its keys each
   *     time
   */
  KeyVersionFiles(long bytesAtOnce) throws IOException {
    this.bytesAtOnce = bytesAtOnce;
    folder = Files.createTempDirectory("pgstream-verify");
    folder.toFile().deleteOnExit();
  }

  void add(KeyVersion version) {
    int number = Math.floorMod(hash(version), FILES);
    try {
      DataOutputStream file = files.get(number);
      if (file == null) {
        path(number).toFile().deleteOnExit();
        file = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(path(number))));
        files.put(number, file);
      }
      version.writeTo(file);
      counts[number]++;
    } catch (IOException e) {
      throw new PgstreamException(
          "Cannot write to "
              + folder
              + ": "
              + e.getMessage()
              + ". Make room there, or set JAVA_OPTS=-Djava.io.tmpdir=FOLDER.",
          e);
    }
  }

  private static int hash(KeyVersion version) {
    return MathUtils.murmurHash(31 * version.key().hashCode() + version.fold());
  }

  private Path path(int number) {
    return folder.resolve(Integer.toString(number));
  }

  /** Gives each key's history, made from its versions in the order in which they were added. */
  void forEachKey(ProgressListener progress, Consumer<KeyHistory> reader) throws IOException {
    int done = 0;
    for (Map.Entry<Integer, DataOutputStream> file : files.entrySet()) {
      file.getValue().close();
      int number = file.getKey();
      long shares = Files.size(path(number)) / bytesAtOnce + 1;
      for (long share = 0; share < shares; share++) {
        Map<Key, KeyHistory> histories = new HashMap<>();
        try (DataInputStream in =
            new DataInputStream(new BufferedInputStream(Files.newInputStream(path(number))))) {
          for (long left = counts[number]; left > 0; left--) {
            KeyVersion version = KeyVersion.readFrom(in);
            if (Math.floorMod(hash(version) / FILES, shares) == share) {
              histories
                  .computeIfAbsent(
                      new Key(version.fold(), version.key()),
                      key -> new KeyHistory(key.fold(), key.text()))
                  .add(version);
            }
          }
        }
        histories.values().forEach(reader);
      }
      progress.show("parts compared", ++done, files.size());
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.closeAllQuietly(files.values());
    FileUtils.deleteDirectory(folder.toFile());
  }
}
