package io.pgstream.job.source;

import io.pgstream.job.pgoutput.Message;
import io.pgstream.job.pgoutput.Pgoutput;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.ServerText;
import io.pgstream.job.store.StreamRow;
import io.pgstream.job.stream.JobRun;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.flink.util.concurrent.ExecutorThreadFactory;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/**
 * The replication connection, on a thread of its own so that it keeps answering the server under
 * back-pressure. It polls, because the driver cannot write while a read is blocked.
 */
final class LogFeed implements AutoCloseable {
  private static final int MAX_MESSAGES = 1024;
  private static final int MAX_BYTES = 256 * 1024;

  /** After a chunk this large, no more is read until the task has taken it. */
  private static final int HUGE_BYTES = 4 << 20;

  /** The driver's poll waits a millisecond, so a steady trickle would never end a chunk. */
  private static final long MAX_AGE_NANOS = 2_000_000;

  /** Well within any wal_sender_timeout in use. */
  private static final Duration STATUS_INTERVAL = Duration.ofMillis(250);

  private static final int POLLS_BEFORE_DOZING = 100;
  private static final Duration DOZE = Duration.ofMillis(10);

  /** Held for as long as the stream: the driver closes a connection that nothing refers to. */
  private final Database session;

  private final PGReplicationStream stream;
  private final ServerText text;
  private final Inbox inbox;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(new ExecutorThreadFactory("pgstream log"));
  private volatile long acknowledged;
  private long reported;
  private long lastStatus = System.nanoTime();
  private int emptyPolls;

  /** The size of the last chunk. */
  private long bytes;

  private LogFeed(Database session, PGReplicationStream stream, ServerText text, Inbox inbox) {
    this.text = text;
    this.session = session;
    this.stream = stream;
    this.inbox = inbox;
    thread.execute(
        () -> {
          try {
            while (!thread.isShutdown()) {
              step();
            }
          } catch (Throwable e) {
            inbox.fail(e);
          }
        });
  }

  static Database connect(JobRun run) {
    return Database.openForReplication(
        run.postgres(),
        Map.of(
            "socketFactory",
            run.postgres()
                .driverProperties()
                .getOrDefault("socketFactory", PacedSockets.class.getName())));
  }

  static LogFeed open(
      Database session,
      long streamId,
      String publications,
      Lsn from,
      ServerText text,
      Inbox inbox) {
    String name = StreamRow.nameOf(streamId);
    if (!text.isUtf8()) {
      // This name means that the server sends its bytes as they are.
      session.script("set client_encoding = 'SQL_ASCII'");
    }
    session.waitWithoutLimit();
    try {
      PGReplicationStream stream =
          session
              .connection()
              .unwrap(PGConnection.class)
              .getReplicationAPI()
              .replicationStream()
              .logical()
              .withSlotName(name)
              .withStartPosition(LogSequenceNumber.valueOf(from.value()))
              .withSlotOption("proto_version", 1)
              .withSlotOption("publication_names", publications)
              .withSlotOption("messages", true)
              // Else the driver acknowledges keepalives by itself, ahead of any checkpoint.
              .withAutomaticFlush(false)
              .withStatusInterval(10, TimeUnit.SECONDS)
              .start();
      return new LogFeed(session, stream, text, inbox);
    } catch (SQLException e) {
      throw session.failure(e);
    }
  }

  /** Lets Postgres forget every transaction that committed before this. */
  void acknowledge(Lsn delivered) {
    acknowledged = delivered.value();
  }

  private void step() throws InterruptedException {
    try {
      long started = System.nanoTime();
      List<Message> messages = read();
      // A poll waits by itself, unless the URL names a socket factory of the user's.
      emptyPolls =
          messages.isEmpty() && System.nanoTime() - started < DOZE.toNanos()
              ? Math.min(emptyPolls + 1, POLLS_BEFORE_DOZING)
              : 0;
      do {
        sendStatusIfDue();
      } while (!messages.isEmpty() && !inbox.offer(messages, STATUS_INTERVAL));
      while (bytes > HUGE_BYTES && !inbox.isEmpty()) {
        sendStatusIfDue();
        TimeUnit.NANOSECONDS.sleep(DOZE.toNanos());
      }
      if (emptyPolls == POLLS_BEFORE_DOZING) {
        TimeUnit.NANOSECONDS.sleep(DOZE.toNanos());
      }
    } catch (SQLException e) {
      throw session.failure(e);
    }
  }

  private List<Message> read() throws SQLException {
    List<Message> messages = new ArrayList<>();
    long started = System.nanoTime();
    bytes = 0;
    while (messages.size() < MAX_MESSAGES
        && bytes < MAX_BYTES
        && System.nanoTime() - started < MAX_AGE_NANOS) {
      ByteBuffer next = stream.readPending();
      if (next == null) {
        long sent = stream.getLastReceiveLSN().asLong();
        if (sent != reported) {
          reported = sent;
          messages.add(new Message.Progress(new Lsn(sent)));
        }
        break;
      }
      bytes += next.remaining();
      messages.add(Pgoutput.parse(next, stream.getLastReceiveLSN().asLong(), text));
    }
    return messages;
  }

  private void sendStatusIfDue() throws SQLException {
    if (System.nanoTime() - lastStatus >= STATUS_INTERVAL.toNanos()) {
      LogSequenceNumber delivered = LogSequenceNumber.valueOf(acknowledged);
      stream.setFlushedLSN(delivered);
      stream.setAppliedLSN(delivered);
      stream.forceUpdateStatus();
      lastStatus = System.nanoTime();
    }
  }

  /** A polite end would first read the rest of the transaction, however large. */
  @Override
  public void close() {
    thread.shutdownNow();
    session.abort();
  }
}
