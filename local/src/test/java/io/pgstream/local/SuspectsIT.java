package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.pgstream.local.fixture.Needs;
import io.pgstream.local.fixture.Received;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import io.pgstream.local.fixture.Wait;
import io.pgstream.local.fixture.Warnings;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * In doubt, a column is withheld: a secret does not get out under another name or in another table.
 */
class SuspectsIT {
  @AutoClose static final TestStream STREAM = TestStream.running();
  private static final String SECRET = "s3cr3t";
  private static final String USERS =
      "create table users (id int primary key, note text, password text);";
  private static final String ROW = "insert into users values (1, 'open', 's3cr3t');";

  @BeforeEach
  void createTable() {
    STREAM
        .sql(
            "delete from pgstream.subscription_patterns; delete from pgstream.subscriptions; delete from pgstream.secret_names; drop schema public cascade; create schema public;"
                + USERS)
        .events();
  }

  private static String pattern(String capture, String excluded) {
    return "insert into pgstream.subscription_patterns (key, stream_id, operation, table_pattern, format, capture, exclude_columns, mirror) values ('p', $stream, 'ALL', '.*', 'row', '%s', array['%s'], false);"
        .formatted(capture, excluded);
  }

  private static List<String> values() {
    Wait.until(
        "the backfills", () -> !STREAM.is("select state = 'running' from pgstream.backfills"));
    return STREAM.events().stream().map(Received::value).toList();
  }

  private static List<String> problems() {
    return STREAM.texts("select problem from pgstream.subscription_status");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "wal     | create table backup as select * from users",
        "trigger | create table backup (like users); insert into backup select * from users",
        "wal     | create table backup (id int, note text); alter table backup add password varchar(9); insert into backup select * from users"
      })
  void aLaterTableOfAPatternHasNoSecretUntilItIsRevealed(String capture, String copy)
      throws Exception {
    STREAM.sql(ROW + pattern(capture, "public\\.users\\.password"));
    assertThat(Warnings.of(STREAM.database(), copy))
        .anyMatch(warning -> warning.contains("\"password\" is withheld"));
    assertThat(values()).containsExactly("{\"id\":1,\"note\":\"open\"}");
    assertThat(STREAM.command("status", "--check").err())
        .contains("\"password\" is withheld", "reveal_columns");

    STREAM.sql(
        "delete from pgstream.subscription_patterns;"
            + pattern(capture, "public\\.users\\.password")
            + "insert into backup select * from users");
    assertThat(values()).containsExactly("{\"id\":1,\"note\":\"open\"}");

    STREAM.sql(
        "update pgstream.subscription_patterns set reveal_columns = array['.*\\.password']; insert into backup select * from users; update users set id = id");
    assertThat(values()).map(value -> value.contains(SECRET)).containsExactly(true, false);
    assertThat(problems()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "alter table users add folded text generated always as (lower(password)) stored; create table copy as select id, folded from users",
        "alter table users add tmp text; alter table users rename tmp to password_new; update users set password_new = password",
        "alter table users add password2 bytea; alter table users alter password2 type text; update users set password2 = password",
        "create table copy (like users); alter table copy add _new_password text; insert into copy select *, password from users",
        "alter table users rename password to pw; create table copy as table users"
      })
  void aCopyOfACopyIsWithheldToo(String migration) {
    STREAM.sql(ROW + pattern("wal", "public\\.users\\.password") + migration);
    assertThat(values()).singleElement().asString().contains("\"id\":1").doesNotContain(SECRET);
  }

  @Test
  void aSecretOfATableThatThePatternLeavesOutIsWithheldInItsCopy() {
    STREAM.sql(
        ROW
            + pattern("wal", "public\\.users\\.password").replace("'.*'", "'public.copy'")
            + "create table copy as table users");
    assertThat(values()).containsExactly("{\"id\":1,\"note\":\"open\"}");
  }

  @Test
  void aSubscriptionInheritsNoSuspectOfASecretThatItLacks() {
    STREAM
        .subscribe("users", "exclude_columns", "{password,note}")
        .sql(
            "alter table users add note_copy text, add password_copy text; delete from pgstream.subscriptions")
        .subscribe("users", "exclude_columns", "{password}");
    assertThat(problems())
        .singleElement()
        .asString()
        .contains("in public.users, column \"password_copy\"")
        .doesNotContain("note_copy");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "exclude_columns = '{password,note}'",
        "column_masks = '{\"note\": {\"stars\": 3}}'"
      })
  void aSecretThatThePatternWouldUndoIsRefused(String edit) {
    STREAM.sql(pattern("wal", ".*\\.password"));
    assertThatThrownBy(() -> STREAM.sql("update pgstream.subscriptions set " + edit))
        .hasMessageContaining("Put the secret in pgstream.subscription_patterns");
  }

  @Test
  void oneOwnerCannotMakeAnothersColumnASuspect() {
    STREAM
        .sql(
            "create role $topic_a; create role $topic_b; grant all on schema public to public;"
                + pattern("wal", ".*\\.token"))
        .sql("set role $topic_a; create table a (token text); alter table a rename token to label")
        .sql(
            "set role $topic_b; create table b (label text); insert into b values ('open'); reset role");
    assertThat(values()).containsExactly("{\"label\":\"open\"}");
  }

  @Test
  void aColumnThatHoldsWholeRowsIsWithheld() {
    STREAM.sql(
        ROW
            + pattern("wal", ".*\\.password")
            + "create table audit (id int, was users); insert into audit select 1, u from users u");
    assertThat(values()).containsExactly("{\"id\":1}");
  }

  @Test
  void aGeneratedColumnIsWithheldUntilItIsRevealed() {
    STREAM
        .sql(
            "alter table users add folded text generated always as (lower(password)) stored, add twice int generated always as (2 * id) stored")
        .subscribe("users", "format", "row", "column_masks", "{\"password\": {\"stars\": 1}}");
    assertThat(STREAM.sql(ROW).event().json().fields())
        .containsOnlyKeys("id", "note", "password", "twice");
    assertThat(problems())
        .singleElement()
        .asString()
        .contains("\"folded\" is withheld, since it is generated from the secret \"password\"");
    assertThat(
            STREAM
                .sql("alter table users alter folded drop expression; update users set id = id")
                .event()
                .value())
        .doesNotContain(SECRET);
    assertThat(
            STREAM
                .sql(
                    "update pgstream.subscriptions set reveal_columns = '{folded}'; update users set id = id")
                .event()
                .get("folded"))
        .isEqualTo(SECRET);
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void aShadowColumnIsWithheldUntilItTakesTheSecretsPlace(String capture) {
    STREAM
        .sql("alter table users add password_hint text;" + ROW)
        .subscribe(
            "users",
            "format",
            "row",
            "capture",
            capture,
            "column_masks",
            "{\"password\": {\"hash\": \"salt\"}}")
        .sql(
            "alter table users add _new_password varchar(20), add password_changed date; update users set _new_password = password");
    assertThat(STREAM.event().json().fields())
        .containsOnlyKeys("id", "note", "password", "password_hint", "password_changed");
    assertThat(problems()).singleElement().asString().contains("\"_new_password\" is withheld");
    STREAM.sql(
        "alter table users drop password; alter table users rename _new_password to password; update users set id = id");
    assertThat(STREAM.event().get("password"))
        .isEqualTo(STREAM.text("select encode(sha256('salts3cr3t'), 'hex')"));
    assertThat(problems()).isEmpty();
  }

  @Test
  void aRenamedSecretOutlastsItsPattern() {
    STREAM
        .sql(
            pattern("wal", ".*\\.password")
                + "alter table users rename password to pw; delete from pgstream.subscription_patterns")
        .sql("alter table users rename pw to p;" + pattern("wal", ".*\\.password") + ROW);
    assertThat(values()).containsExactly("{\"id\":1,\"note\":\"open\"}");
  }

  @Test
  void aPatternLeavesAnExtensionsSchemaAloneUnlessItNamesIt() throws Exception {
    Needs.tool(
        "pg_repack",
        STREAM.is("select true from pg_available_extensions where name = 'pg_repack'")
            && Servers.POSTGRES.has("pg_repack"));
    STREAM.sql(ROW + pattern("wal", ".*\\.password") + "create extension pg_repack");
    Servers.POSTGRES.client("pg_repack", "--dbname", STREAM.name, "--table", "users");
    STREAM.sql(
        "create table repack.log (whole text); insert into repack.log select u from users u");
    assertThat(values()).isEmpty();
    assertThat(STREAM.texts("select table_name from pgstream.subscriptions"))
        .containsExactly("users");
    STREAM.sql("update pgstream.subscription_patterns set table_pattern = '(public|repack)\\..*'");
    assertThat(STREAM.texts("select table_name from pgstream.subscriptions")).contains("log");
    STREAM.sql("drop extension pg_repack cascade");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "to_jsonb(row(new.*))",
        "to_jsonb(row((old).*))",
        "(select to_jsonb(x) from (select new.*) x)",
        "(select to_jsonb(u) from users u where u.id = new.id)",
        "(select to_jsonb(x) from (table users) x limit 1)",
        "(select to_jsonb(v) from seen v where v.id = new.id)",
        "concat(new.id, length(new.note), length(new.password), row(new.*))"
      })
  void anExpressionCannotTakeAWholeRowInAnyWay(String expression) {
    STREAM.sql("create view seen as table users");
    assertThatThrownBy(
            () ->
                STREAM.subscribe(
                    "users", "exclude_columns", "{password}", "payload_expression", expression))
        .hasMessageContaining("it takes a whole row");
    STREAM.subscribe(
        "users",
        "exclude_columns",
        "{password}",
        "payload_expression",
        "(select count(*) * length(new.password) from users u where u.note = new.note)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"wal", "trigger"})
  void aFilterThatFailsOnTheWholeRowDoesNotQuoteIt(String capture) {
    STREAM.subscribe(
        "users",
        "capture",
        capture,
        "exclude_columns",
        "{password}",
        "when_clause",
        "new::text::int > 0");
    assertThat(STREAM.sql(ROW).event().value())
        .contains("when_clause: it failed, and the error is withheld")
        .doesNotContain(SECRET);
  }

  @Test
  void withNoEventTriggerNothingGetsOutOfMigrationsThatTheJobHasMissed() throws Exception {
    List<String> migrations =
        List.of(
            "drop note; rename password to note; insert (id, note) values (1, 's3cr3t'); rename note to hidden",
            "drop note; rename password to note; insert (id, note) values (1, 's3cr3t'); drop note",
            "drop note; rename password to note; add password text; insert (id, note) values (1, 's3cr3t'); rename note to hidden",
            "add new_password text; insert (id, new_password) values (1, 's3cr3t'); drop new_password",
            "add folded text generated always as (lower(password)) stored; insert (id, password) values (1, 's3cr3t')",
            "add other text; insert (id, note, other) values (1, 'open', 'later'); drop note");
    try (TestStream stream = new TestStream().withoutSuperuser().install()) {
      for (int i = 0; i < migrations.size(); i++) {
        String table = "t" + i;
        stream.sql(USERS.replace("users", table));
        List.of("wal", "trigger")
            .forEach(
                capture ->
                    stream.subscribe(
                        table,
                        "key",
                        capture,
                        "capture",
                        capture,
                        "format",
                        "row",
                        "mirror",
                        "false",
                        "exclude_columns",
                        "{password}"));
        for (String step : migrations.get(i).split("; ")) {
          stream.sql(
              step.startsWith("insert")
                  ? step.replace("insert", "insert into " + table)
                  : "alter table " + table + " " + step);
        }
      }
      List<Received> events = new ArrayList<>(stream.start().events());
      assertThat(events)
          .hasSize(2 * migrations.size())
          .allMatch(event -> event.get("id").equals("1"))
          .noneMatch(event -> event.value().contains(SECRET));
      assertThat(events.subList(events.size() - 2, events.size()))
          .allMatch(
              event -> event.get("note").equals("open") && event.get("other").equals("later"));
    }
  }
}
