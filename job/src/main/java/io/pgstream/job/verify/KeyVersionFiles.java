package io.pgstream.job.verify;

import io.pgstream.job.PgstreamException;
import io.pgstream.job.ProgressListener;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.MathUtils;

/**
 * Key versions in temporary files, spread by their keys, so that only a share of the keys is ever
 * in memory.
 */
final class KeyVersionFiles implements AutoCloseable {
  private static final int FILES = 256;

  private record Key(int fold, String text) {}

  /**
   * Where files can be deleted while they are open, it is at once, so that a kill leaves none
   * behind.
   */
  private static final class Spill {
    final FileChannel file;
    final DataOutputStream out;
    long count;

    Spill() throws IOException {
      file =
          FileChannel.open(
              Files.createTempFile("pgstream-keys", null),
              StandardOpenOption.READ,
              StandardOpenOption.WRITE,
              StandardOpenOption.DELETE_ON_CLOSE);
      out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
    }
  }

  private final long bytesAtOnce;
  private final Map<Integer, Spill> files = new HashMap<>();
  private final Map<Integer, Integer> sharedByFold = new HashMap<>();

  /**
   * @param bytesAtOnce a file that is larger is read several times, for a share of its keys each
   *     time
   */
  KeyVersionFiles(long bytesAtOnce) {
    this.bytesAtOnce = bytesAtOnce;
  }

  /** Has a fold's keys take in the versions that are added under a negative number. */
  void share(int shared, int fold) {
    sharedByFold.put(fold, shared);
  }

  void add(KeyVersion version) {
    int number = Math.floorMod(hash(version), FILES);
    try {
      Spill spill = files.get(number);
      if (spill == null) {
        spill = new Spill();
        files.put(number, spill);
      }
      version.writeTo(spill.out);
      spill.count++;
    } catch (IOException e) {
      throw new PgstreamException(
          "Cannot write to "
              + System.getProperty("java.io.tmpdir")
              + ": "
              + e.getMessage()
              + ". Make room there, or set JAVA_OPTS=-Djava.io.tmpdir=FOLDER.",
          e);
    }
  }

  private static int hash(KeyVersion version) {
    return MathUtils.murmurHash(version.key().hashCode());
  }

  /** Gives each key's history, made from its versions in the order in which they were added. */
  void forEachKey(ProgressListener progress, Consumer<KeyHistory> reader) throws IOException {
    int done = 0;
    for (Spill spill : files.values()) {
      spill.out.flush();
      long shares = spill.file.size() / bytesAtOnce + 1;
      for (long share = 0; share < shares; share++) {
        Map<Key, KeyHistory> histories = new HashMap<>();
        DataInputStream in =
            new DataInputStream(
                new BufferedInputStream(Channels.newInputStream(spill.file.position(0))));
        for (long left = spill.count; left > 0; left--) {
          KeyVersion version = KeyVersion.readFrom(in);
          if (Math.floorMod(hash(version) / FILES, shares) == share) {
            histories
                .computeIfAbsent(
                    new Key(version.fold(), version.key()),
                    key -> new KeyHistory(key.fold(), key.text()))
                .add(version);
          }
        }
        for (KeyHistory history : histories.values()) {
          Integer shared = sharedByFold.get(history.fold);
          Optional.ofNullable(shared == null ? null : histories.get(new Key(shared, history.key)))
              .ifPresent(history::addShared);
          if (history.fold >= 0) {
            reader.accept(history);
          }
        }
      }
      progress.show("parts compared", ++done, files.size());
    }
  }

  @Override
  public void close() {
    files.values().forEach(spill -> IOUtils.closeQuietly(spill.file));
  }
}
