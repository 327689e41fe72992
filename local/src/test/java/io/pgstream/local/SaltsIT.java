package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.job.postgres.Database;
import io.pgstream.local.fixture.Grants;
import io.pgstream.local.fixture.TestStream;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * A hash's salt is read by nobody but the job and the administrator, and hashes nothing for a
 * stranger.
 */
class SaltsIT {
  private static final String SALT = "pepper-ö-of-more-than-thirty-two-bytes";
  private static final String MASKS = "{\"email\": {\"hash\": \"" + SALT + "\"}}";

  @AutoClose
  final TestStream stream =
      TestStream.installed()
          .sql(
              "create role $topic; create role $topic_writer; grant create on schema public to $topic;"
                  + Grants.AUTHOR.to("$topic")
                  + Grants.PATTERN_AUTHOR.to("$topic"))
          .sql(
              "create table t (email text primary key) partition by list (email); create table t0 partition of t default; grant insert on t0 to $topic_writer");

  private String hashOf(String value) {
    return stream.text("select encode(sha256(convert_to(? || ?, 'UTF8')), 'hex')", SALT, value);
  }

  private List<String> stored() {
    return stream
        .sql("reset role")
        .texts(
            "select concat_ws(' ', payload #>> '{new,email}', row_key ->> 'email', failure) from pgstream.events order by created_at");
  }

  @Test
  void noTableOrViewThatAnAuthorReadsHasIt() {
    stream
        .subscribe("t", "capture", "trigger", "column_masks", MASKS)
        .sql(
            "insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, column_masks) values ('p', $stream, 'ALL', 'public.t', '"
                + MASKS.replace("email", ".*[.]email")
                + "')")
        .sql("analyze; set role $topic");
    List<String> readable =
        stream.texts(
            "select oid::regclass from pg_class where relkind in ('r', 'v') and has_table_privilege(oid, 'select') and (relnamespace = 'pgstream'::regnamespace or relname in ('pg_proc', 'pg_stats', 'pg_trigger'))");
    assertThat(readable)
        .contains("pg_proc", "pgstream.subscriptions")
        .noneMatch(
            relation ->
                stream.is("select true from " + relation + " r where r::text like '%pepper%'"));
  }

  @Test
  void aWriterWithNoGrantAndAnOlderSnapshotGetsTheRightHash() {
    Database writer = stream.connect();
    writer.script(
        stream.expand("set role $topic_writer; begin isolation level repeatable read; select 1"));
    stream.subscribe("t", "capture", "trigger", "column_masks", MASKS);
    writer.script("insert into t0 values ('a \"b\"'); commit");
    assertThat(stored()).containsExactly(hashOf("a \"b\"") + " " + hashOf("a \"b\""));
    assertThat(stream.text("select value #>> '{new,email}' from pgstream.preview('t')"))
        .isEqualTo(hashOf("a \"b\""));
  }

  @Test
  void anotherAuthorCannotHashWithIt() {
    stream
        .subscribe("t", "capture", "trigger", "column_masks", MASKS)
        .sql("set role $topic; create table own (email text)");
    assertThatThrownBy(
            () ->
                stream.subscribe(
                    "own",
                    "column_masks",
                    stream.text("select column_masks from pgstream.subscriptions")))
        .hasMessageContaining("sealed for another row");
    String ticket =
        stream.text(
            "select substring(prosrc from '\"([0-9a-f]{32,} [0-9a-f]{32,})\"') from pg_proc where proname ~ '^capture_[0-9]'");
    stream
        .subscribe("own", "capture", "trigger")
        .sql(
            """
        create function forge() returns trigger language plpgsql as $$ begin
          perform set_config('pgstream.captured', '%1$s{"stream_id": $stream, "payload": {"new": {"email": "%1$s%2$s 61%1$s"}}}', true);
          return null;
        end $$;
        create trigger "!pgstream_%3$s_row_forge" after insert on own for each row execute function forge();
        insert into own values ('a')
        """
                .formatted("m".repeat(36), ticket, stream.text("select 'own'::regclass::oid")));
    assertThat(stored())
        .singleElement()
        .asString()
        .contains("could not be read")
        .doesNotContain(hashOf("a"));
  }

  @Test
  void aSealedSaltSurvivesEditsAndSetSubscriptionsLeavesAnEqualRowAlone() {
    String set =
        "select pgstream.set_subscriptions($stream, '[{\"key\": \"t\", \"table_name\": \"t\", \"operation\": \"ALL\", \"capture\": \"trigger\", \"column_masks\": "
            + MASKS
            + "}]')";
    String version = stream.sql(set).text("select xmin from pgstream.subscriptions");
    assertThat(stream.sql(set).text("select xmin from pgstream.subscriptions")).isEqualTo(version);
    stream.sql(
        "update pgstream.subscriptions set key = 'u'; alter table t rename to u; insert into u values ('a')");
    stream.sql(
        "alter table u rename to t;"
            + set.replace("pepper", "other")
            + "; insert into t values ('b')");
    assertThat(stored())
        .satisfiesExactly(
            first -> assertThat(first).startsWith(hashOf("a")),
            second -> assertThat(second).hasSize(129).doesNotContain(hashOf("b")));
  }
}
