package io.pgstream.local.bench;

import static java.util.stream.Collectors.joining;

import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.install.Installer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What a trigger adds to a transaction of one insert. The loop runs in the server, so no client's
 * time hides it, and the tables take short turns, so the machine's moods fall on all alike.
 */
final class TriggerCost {
  private static final int TURNS = 10;
  private static final List<String> CAPTURES = List.of("none", "plain", "whole", "listed");

  /** Like postgres-stream's, but its ids are random, which is quicker than how that makes them. */
  private static final String PLAIN =
      """
      create table outbox (
        id uuid default gen_random_uuid(), payload jsonb not null, stream_id bigint not null, lsn pg_lsn,
        created_at timestamptz default clock_timestamp(), primary key (created_at, id)) partition by range (created_at);
      create table outbox_always partition of outbox for values from ('-infinity') to ('infinity');
      create function publish() returns trigger language plpgsql security definer set search_path = '' as $$
      declare
        shared jsonb := jsonb_build_object('tg_op', tg_op, 'tg_table_name', tg_table_name, 'tg_table_schema', tg_table_schema,
          'timestamp', (extract(epoch from now()) * 1000)::bigint);
        envelopes jsonb := '[]';
      begin
        envelopes := envelopes || (shared || jsonb_build_object('tg_name', 'plain', 'new', to_jsonb(new), 'old', null));
        insert into public.outbox (payload, stream_id, lsn) select e, 1, pg_current_wal_lsn() from jsonb_array_elements(envelopes) e;
        return null;
      end $$;
      create trigger publish after insert on plain for each row execute function publish();
      """;

  private static final String SUBSCRIPTIONS =
      """
      insert into pgstream.subscriptions (key, stream_id, operation, schema_name, table_name, capture, column_names)
      values ('whole', 1, 'ALL', 'public', 'whole', 'trigger', null),
             ('listed', 1, 'ALL', 'public', 'listed', 'trigger', array(select attname::text from pg_attribute where attrelid = 'listed'::regclass and attnum > 0))
      """;

  private TriggerCost() {}

  static Report report(Rig rig) {
    Report report =
        new Report(
            "What a trigger adds to an insert, in µs",
            "A plain trigger",
            "pgstream",
            "× plain",
            "With column_names",
            "× no list");
    measure(rig, report, "The usual row", Backlog.COLUMNS, Backlog.VALUES, 1000);
    for (int width : List.of(100, 400, 1600)) {
      measure(
          rig,
          report,
          Report.number("%,.0f integers", width),
          IntStream.range(0, width).mapToObj(i -> "c" + i + " int").collect(joining(", ")),
          IntStream.range(0, width).mapToObj(i -> "n").collect(joining(", ")),
          20_000 / width);
    }
    return report;
  }

  private static void measure(
      Rig rig, Report report, String name, String columns, String values, int rows) {
    int count = Math.max(1, (int) (rows * rig.plan().scale()));
    Map<String, List<Double>> micros = new LinkedHashMap<>();
    try (Database database = rig.newDatabase()) {
      for (String table : CAPTURES) {
        database.script(
            """
            create table "%1$s" (%2$s);
            create procedure fill_%1$s(low int, high int) language plpgsql as $$ begin
              for n in low .. high loop insert into "%1$s" values (%3$s); commit; end loop;
            end $$
            """
                .formatted(table, columns, values));
      }
      new Installer(database, 1).install();
      database.script(PLAIN + SUBSCRIPTIONS + "; set synchronous_commit = off");
      for (int turn = 0; turn < TURNS * rig.plan().rounds(); turn++) {
        for (String table : CAPTURES) {
          long started = System.nanoTime();
          database.script(
              "call fill_%s(%d, %d)".formatted(table, turn * count + 1, (turn + 1) * count));
          micros
              .computeIfAbsent(table, any -> new ArrayList<>())
              .add((System.nanoTime() - started) / 1e3 / count);
        }
      }
    }
    double[] medians =
        micros.values().stream().mapToDouble(turns -> Report.median(turns, turn -> turn)).toArray();
    double plain = medians[1] - medians[0];
    double whole = medians[2] - medians[0];
    double listed = medians[3] - medians[0];
    report.row(
        name,
        Report.number("%,.0f", plain),
        Report.number("%,.0f", whole),
        Report.number("%.1f", whole / plain),
        Report.number("%,.0f", listed),
        Report.number("%.1f", listed / whole));
  }
}
