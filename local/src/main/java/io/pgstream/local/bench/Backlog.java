package io.pgstream.local.bench;

import io.pgstream.job.postgres.Database;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The work. Of every ten changes, six insert rows of about 200 bytes, three update them and one
 * deletes one. Transactions take turns among the tables.
 *
 * @param perTransaction 1 or a multiple of ten; 0 for rows that exist and have to be read
 */
record Backlog(int changes, int perTransaction, int tables, boolean wide) {
  static final String COLUMNS =
      "id bigint primary key, customer_id int, status text, quantity int, total numeric(12, 2), email text, note text, paid boolean, created_at timestamptz";

  static final String VALUES =
      "n, n % 100003, 'pending', 1 + n % 9, n % 99991 / 100.0, 'user' || n % 100003 || '@example.com', 'Leave it with the neighbour if nobody is at home. Reference ' || md5(n::text) || ', gate code ' || n % 9973, false, clock_timestamp()";

  /** With these, a row is about 2 KB. */
  private static final int WIDE_COLUMNS = 20;

  private static final String DOCUMENT =
      "(select jsonb_build_object('lines', jsonb_agg(jsonb_build_object('sku', md5((n + i)::text), 'count', i, 'price', (n + i) % 9973 / 100.0::float8, 'tags', array['new', 'gift']))) from generate_series(1, 12) i)";

  static Backlog of(int changes, int perTransaction) {
    return new Backlog(changes, perTransaction, 1, false);
  }

  static Backlog existing(int rows) {
    return of(rows, 0);
  }

  Backlog widened() {
    return new Backlog(changes, perTransaction, tables, true);
  }

  Backlog over(int count) {
    return new Backlog(changes, perTransaction, count, wide);
  }

  boolean isExisting() {
    return perTransaction == 0;
  }

  String describe() {
    return isExisting()
        ? String.format(Locale.ROOT, "%,d rows", changes)
        : String.format(Locale.ROOT, "%,d changes, %,d a transaction", changes, perTransaction);
  }

  List<String> tableNames() {
    return IntStream.range(0, tables).mapToObj(i -> "t" + i).toList();
  }

  void createTables(Database database) {
    String columns = COLUMNS + whereWide(", c%d text", ", document jsonb");
    for (String table : tableNames()) {
      database.script(
          "create table "
              + table
              + " ("
              + columns
              + "); alter table "
              + table
              + " replica identity full");
    }
  }

  private String whereWide(String eachColumn, String document) {
    return wide
        ? IntStream.range(0, WIDE_COLUMNS)
            .mapToObj(eachColumn::formatted)
            .collect(Collectors.joining("", "", document))
        : "";
  }

  /** Inserts the rows with these ids. */
  String insert(String table, String first, String last) {
    return "insert into "
        + table
        + " select "
        + VALUES
        + whereWide(", md5((n + %d)::text)", ", " + DOCUMENT)
        + " from generate_series("
        + first
        + ", "
        + last
        + ") n";
  }

  void write(Database database) {
    database.script("set synchronous_commit = off; set enable_seqscan = off; set jit = off");
    if (isExisting()) {
      database.script(insert("t0", "1", Integer.toString(changes)));
      database.script("vacuum analyze t0");
    } else if (perTransaction == 1) {
      database.script(
          """
          do $$ begin for base in 0 .. %d - 1 by 6 loop
            for row_id in base + 1 .. base + 6 loop %s; commit; end loop;
            for row_id in base + 1 .. base + 3 loop update t0 set status = 'paid', paid = true where id = row_id; commit; end loop;
            delete from t0 where id = base + 6; commit;
          end loop; end $$
          """
              .formatted(inserts(), insert("t0", "row_id", "row_id")));
    } else {
      int step = perTransaction / 10 * 6;
      for (int base = 0; base < inserts(); base += step) {
        String table = "t" + base / step % tables;
        int last = Math.min(base + step, inserts());
        String rows = " where id between " + (base + 1) + " and " + last;
        database.script(
            insert(table, Integer.toString(base + 1), Integer.toString(last))
                + "; update "
                + table
                + " set status = 'paid', paid = true"
                + rows
                + " and id % 6 between 1 and 3; delete from "
                + table
                + rows
                + " and id % 6 = 0");
      }
    }
    database.script("checkpoint");
  }

  private int inserts() {
    return isExisting() ? changes : changes / 10 * 6;
  }

  /** How many events each id must have. */
  byte[] eventsById() {
    byte[] events = new byte[inserts() + 1];
    for (int id = 1; id < events.length; id++) {
      events[id] = (byte) (isExisting() || id % 6 > 3 ? 1 : 2);
    }
    return events;
  }
}
