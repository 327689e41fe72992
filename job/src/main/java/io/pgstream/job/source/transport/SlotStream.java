package io.pgstream.job.source.transport;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.pgoutput.Message;
import io.pgstream.job.postgres.pgoutput.Pgoutput;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * The slot, held and read over the replication protocol. It polls, because the driver cannot write
 * while a read is blocked.
 */
final class SlotStream implements Transport {
  private final DecodingOptions decoding;

  /** Held for as long as the stream: the driver closes a connection that nothing refers to. */
  private final Database session;

  private final int sender;
  private final PGReplicationStream stream;
  private long reported;
  private long bytes;

  SlotStream(Database session, DecodingOptions decoding, Lsn from) {
    this.session = session;
    this.decoding = decoding;
    sender = decoding.prepare(session, this::repeatStatus);
    session.waitWithoutLimit();
    try {
      var options =
          session
              .connection()
              .unwrap(PGConnection.class)
              .getReplicationAPI()
              .replicationStream()
              .logical()
              .withSlotName(decoding.slot())
              .withStartPosition(LogSequenceNumber.valueOf(from.value()))
              // Else the driver acknowledges keepalives by itself, ahead of any checkpoint.
              .withAutomaticFlush(false)
              .withStatusInterval(10, TimeUnit.SECONDS);
      decoding.options().forEach(options::withSlotOption);
      stream = options.start();
    } catch (SQLException e) {
      throw session.failure(e);
    }
  }

  Database session() {
    return session;
  }

  /** The id of the server's process. */
  int sender() {
    return sender;
  }

  @Override
  public @Nullable Message next() throws SQLException {
    ByteBuffer next = stream.readPending();
    long sent = stream.getLastReceiveLSN().asLong();
    if (next != null) {
      bytes += next.remaining();
      return Pgoutput.parse(next, sent, decoding.text());
    } else if (sent == reported) {
      return null;
    }
    reported = sent;
    return new Message.Progress(new Lsn(sent));
  }

  @Override
  public long bytes() {
    return bytes;
  }

  void sendStatus(long acknowledged) throws SQLException {
    LogSequenceNumber delivered = LogSequenceNumber.valueOf(acknowledged);
    stream.setFlushedLSN(delivered);
    stream.setAppliedLSN(delivered);
    stream.forceUpdateStatus();
  }

  /** It may be called from inside a read, and by a catch-up's thread. */
  void repeatStatus() throws SQLException {
    stream.forceUpdateStatus();
  }
}
