package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.Lsn;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.store.ReplicationSlot;
import io.pgstream.job.source.log.Position;
import io.pgstream.local.fixture.Copy;
import io.pgstream.local.fixture.Reading;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The source's position, snapshots and acknowledgements, against a real slot. */
class SourceIT {
  @AutoClose
  final TestStream stream =
      TestStream.installed().sql("create table t (id int, pad text)").subscribe("t");

  final JobRun run = stream.nextRun();

  private Reading read(byte[] state) throws Exception {
    return new Reading(stream, run, state);
  }

  private static List<Integer> upTo(int last) {
    return IntStream.rangeClosed(1, last).boxed().toList();
  }

  private Lsn slot() {
    return ReplicationSlot.find(stream.database(), stream.id).orElseThrow().confirmed();
  }

  @Test
  void restoresInsideACopyAnyNumberOfTimes() throws Exception {
    Copy.into(stream.database(), "t (id)", upTo(9000).stream().map(String::valueOf));
    List<Integer> ids = new ArrayList<>();
    byte[] state = null;
    int restoresInside = 0;
    while (ids.size() < 9000) {
      try (Reading reading = read(state)) {
        ids.addAll(reading.until(Math.min(700, 9000 - ids.size())).ids());
        state = reading.checkpoint(1);
        restoresInside += reading.position(state).ordinal() > 0 ? 1 : 0;
      }
    }
    assertThat(ids).isEqualTo(upTo(9000));
    assertThat(restoresInside).isGreaterThan(3);
  }

  @Test
  void aTransactionThatStartsWhereTheCheckpointEndedIsRead() throws Exception {
    stream.sql("insert into t values (1)");
    Reading first = read(null).until(1);
    byte[] state = first.checkpoint(1);
    first.close();
    stream.sql("insert into t values (2)");
    assertThat(read(state).until(1).ids()).containsExactly(2);
  }

  @Test
  void aTransactionThatCommitsExactlyWhereTheCheckpointEndedIsRead() throws Exception {
    Database late = stream.connect();
    // Postgres can write a record of its own between the two commits, so try until it has not.
    byte[] state = null;
    for (boolean adjacent = false; !adjacent; ) {
      late.script("begin; insert into t values (2)");
      stream.sql("insert into t values (1)");
      Position position;
      try (Reading reading = read(state)) {
        assertThat(reading.until(1).ids()).containsExactly(1);
        state = reading.checkpoint(1);
        position = reading.position(state);
      }
      late.script("commit");
      try (Reading reading = read(state)) {
        assertThat(reading.until(1).ids()).containsExactly(2);
        adjacent = reading.changes().get(0).commit().lsn() == position.lsn().value();
        state = reading.checkpoint(2);
      }
    }
  }

  @Test
  void theSlotMovesOnlyWhenTheSinkHasCommitted() throws Exception {
    Lsn start = slot();
    Reading reading = read(null);
    stream.sql("insert into t values (1)");
    Position first = reading.position(reading.until(1).checkpoint(1));
    stream.sql("insert into t values (2)");
    reading.until(2).checkpoint(2);
    // Keepalives go past this write, and completed checkpoints have come and gone.
    awaitReplyAfterUnsubscribedWrite(reading);
    assertThat(slot()).isEqualTo(start);

    stream.sql("select pgstream.record_commit($stream, gen_random_uuid(), 2, false)");
    awaitReplyAfterUnsubscribedWrite(reading);
    assertThat(slot()).isEqualTo(start);

    stream.database().execute("select pgstream.record_commit(?, ?, 1, false)", stream.id, run.id());
    Wait.until("the acknowledgement", () -> slot().isAfter(start));
    awaitReplyAfterUnsubscribedWrite(reading);
    assertThat(slot()).isEqualTo(first.lsn());
  }

  private void awaitReplyAfterUnsubscribedWrite(Reading reading) {
    for (int round = 0; round < 3; round++) {
      String end =
          stream.sql("create table other (); drop table other").text("select pg_current_wal_lsn()");
      Wait.until(
          "a reply",
          () ->
              !reading.poll(Integer.MAX_VALUE)
                  && stream.is(
                      "select write_lsn >= ?::pg_lsn from pg_stat_replication where pid = ?::int",
                      end,
                      sender()));
    }
  }

  private String sender() {
    return stream.text(
        "select active_pid from pg_replication_slots where slot_name = 'pgstream_$stream'");
  }

  @Test
  void keepsReadingAfterGarbageCollections() throws Exception {
    Reading reading = read(null);
    for (int id = 1; id <= 3; id++) {
      System.gc();
      stream.sql("insert into t values (" + id + ")");
      reading.until(id);
    }
    assertThat(reading.ids()).isEqualTo(upTo(3));
  }

  @Test
  void staysConnectedUnderBackPressureLongerThanTheSendersTimeout() throws Exception {
    stream.sql("alter database " + stream.name + " set wal_sender_timeout = '2s'");
    stream.sql("insert into t select i, repeat('x', 1000) from generate_series(1, 40000) i");
    Reading reading = read(null);
    String sender = sender();
    Wait.until(
        "twice the timeout to pass with nothing read",
        () ->
            !stream.is(
                "select now() < backend_start + interval '4s' from pg_stat_activity where pid = ?::int",
                sender));
    assertThat(reading.until(40000).ids()).isEqualTo(upTo(40000));
    assertThat(sender()).isEqualTo(sender);
  }
}
