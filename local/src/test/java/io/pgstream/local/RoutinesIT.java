package io.pgstream.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.local.fixture.Needs;
import io.pgstream.local.fixture.Servers;
import io.pgstream.local.fixture.TestStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * Postgres checks a PL/pgSQL statement only when it first runs it. Here plpgsql_check reads them
 * all, in the installed routines and in the generated ones.
 */
class RoutinesIT {
  private static final Path EXAMPLE =
      Servers.ROOT.resolve("sql/postgres/examples/capture_function.sql");

  /** A trigger function is checked once for each table that it is on. */
  private static final String FINDINGS =
      """
      select distinct format('%s, line %s: %s: %s', proname, lineno, level, message)
      from pg_proc p
      left join pg_trigger t on tgfoid = p.oid
      -- One function can serve several triggers of a table, which name different transition tables.
      cross join lateral (
        select max(tgoldtable), max(tgnewtable) from pg_trigger where (tgfoid, tgrelid) = (p.oid, t.tgrelid)
      ) transition (old_rows, new_rows)
      cross join plpgsql_check_function_tb(
        p.oid, coalesce(tgrelid, 0), oldtable => old_rows, newtable => new_rows,
        fatal_errors => false, extra_warnings => true)
      where pronamespace = 'pgstream'::regnamespace
        and prolang = (select oid from pg_language where lanname = 'plpgsql')
        -- The routines assign through casts on purpose, as from a literal to an array.
        and message <> 'target type is different type than source type'
        and
      """;

  @AutoClose final TestStream stream = TestStream.installed();

  private List<String> findings(String condition) {
    Needs.tool(
        "plpgsql_check",
        stream.is("select count(*) > 0 from pg_available_extensions where name = 'plpgsql_check'"));
    return stream.sql("create extension plpgsql_check").texts(FINDINGS + condition);
  }

  @Test
  void theInstalledRoutinesHaveNoErrorOrWarning() {
    // These put store_events and note_upgrade_write on a table.
    stream
        .sql("create table t (id int primary key); create table logged (id int primary key)")
        .subscribe("t", "capture", "trigger")
        .subscribe("logged")
        .sql("select pgstream.prepare_upgrade(" + stream.id + ")");
    assertThat(findings("proname !~ '^capture_[0-9]'")).isEmpty();
  }

  @Test
  void theGeneratedCaptureFunctionsHaveNoError() {
    stream.sql(
        """
        create type mood as enum ('calm');
        create function mood_json(mood) returns json language sql return '1'::json;
        create cast (mood as json) with function mood_json(mood);
        create table plain (id int primary key deferrable, at timestamptz, email text, pin text, total int);
        create table keyless (like plain, times timestamptz[], mood mood);
        create table parted (like plain including all) partition by hash (id);
        create table part partition of parted for values with (modulus 1, remainder 0);

        insert into pgstream.subscriptions (stream_id, key, schema_name, table_name, operation, capture, format,
          when_clause, column_names, exclude_columns, column_masks, payload_expression, payload_extensions,
          metadata_extensions, metadata)
        select %d, concat_ws('-', name, format, variant), 'public', name, 'ALL', 'trigger', format, options.*,
          jsonb_build_object('topic', name || variant)
        from unnest('{plain,keyless,parted}'::text[]) name, unnest('{pgstream,row}'::text[]) format,
          generate_series(1, 4) variant,
          lateral (select
            case when variant = 2 then 'new.total > 0' end,
            case when variant = 2 then '{id,at}'::text[] end,
            case when variant = 3 then '{pin}'::text[] end,
            case when variant = 3 then '{"email": {"hash": "salt"}}'::jsonb end,
            case when variant = 4 then 'new.at' end,
            case when variant = 2 then '[{"json_path": "twice", "expression": "new.total * 2"}]' else '[]' end::jsonb,
            case when variant = 4 then '[{"json_path": "key", "expression": "new.email"}]' else '[]' end::jsonb) options
        """
            .formatted(stream.id));
    assertThat(stream.texts("select proname from pg_proc where proname ~ '^capture_[0-9]'"))
        .hasSize(3);
    // Each declares the variables of all options, so there are warnings of unused ones.
    assertThat(findings("proname ~ '^capture_[0-9]' and level = 'error'")).isEmpty();
  }

  /** {@code -Drewrite} writes the example again. */
  @Test
  void theExampleIsWhatPostgresGenerates() throws IOException {
    String example = Files.readString(EXAMPLE);
    String comment = example.substring(0, example.indexOf("*/\n") + "*/\n".length());
    String setup = comment.substring(comment.indexOf("/*") + 2, comment.indexOf("*/"));
    stream.sql(setup.replace("values (1,", "values (" + stream.id + ","));

    String oid = stream.text("select 'orders'::regclass::oid");
    String generated =
        stream
            .text("select pg_get_functiondef(pgstream.capture_of('orders'::regclass))")
            .replace("capture_" + oid, "capture_16384")
            .replace(
                stream.text("select id from pgstream.subscriptions"), new UUID(0, 1).toString())
            .replace("\"stream_id\" : " + stream.id, "\"stream_id\" : 1")
            .replace("stream => " + stream.id, "stream => 1")
            .replaceFirst("lc_monetary TO '.*'", "lc_monetary TO 'C'");
    if (Boolean.getBoolean("rewrite")) {
      Files.writeString(EXAMPLE, comment + generated);
    }
    assertThat(EXAMPLE).content().isEqualTo(comment + generated);
  }
}
