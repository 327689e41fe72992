package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A URL leads where it leads psql, and one with several hosts leads to the primary. */
class UrlIT {
  @ParameterizedTest
  @CsvSource({
    "x+y, x+y",
    "x%2By, x+y",
    "x%20y+z, x y+z",
    "a%2Fb%3F%2525, a/b?%25",
    "%C3%B6+ö&=, ö+ö&="
  })
  void theDatabaseIsTheOnePsqlReads(String written, String name) {
    try (Database server = Database.open(Servers.POSTGRES.config("postgres"))) {
      server.script("create database \"" + name + "\"");
      try (Database database = Database.open(Servers.POSTGRES.config(written))) {
        assertThat(database.text("select current_database()")).isEqualTo(name);
      } finally {
        server.script("drop database \"" + name + "\" with (force)");
      }
    }
  }

  @Test
  void ofSeveralHostsThePrimaryIsFoundAlsoAfterAFailover() throws Exception {
    try (LocalPostgres primary = LocalPostgres.start()) {
      TestStream stream = new TestStream(primary, Servers.KAFKA.brokers(), 1).install().withTable();
      primary.stop();
      // As a copy of the files, it has the slot.
      try (LocalPostgres standby = primary.copy();
          stream) {
        primary.resume();
        standby.write("data/standby.signal", "");
        standby.configure(
            "primary_conninfo = 'host=127.0.0.1 port=%d user=postgres password=%s'"
                .formatted(primary.port(), primary.password()));
        standby.resume();
        stream
            .reconnect()
            .set(
                "postgres",
                "url",
                "postgresql://127.0.0.1:%d,127.0.0.1:%d/%s"
                    .formatted(standby.port(), primary.port(), stream.name));
        assertThat(stream.start().sql("insert into t values (1)").changes()).hasSize(1);

        // The driver takes a server whose sessions start read-only for a standby.
        stream.sql("alter role postgres set default_transaction_read_only = on");
        try (Database found = Database.open(stream.config().postgres())) {
          assertThat(found.is("select pg_is_in_recovery()")).isFalse();
        }
        stream.sql("alter role postgres reset default_transaction_read_only");

        // A clean stop waits until the standby has all of the log.
        primary.stop();
        stream.moveTo(standby).text("select pg_promote()");
        Wait.until("the promotion", () -> !stream.is("select pg_is_in_recovery()"));
        assertThat(stream.sql("insert into t values (2)").event().get("new.id")).isEqualTo("2");
      }
    }
  }
}
