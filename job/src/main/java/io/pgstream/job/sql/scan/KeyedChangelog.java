package io.pgstream.job.sql.scan;

import io.pgstream.job.pipeline.LazyEvent;
import io.pgstream.job.sql.rows.ChangelogRows;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.Collector;

/** Makes a changelog's rows before they are shuffled, each with the hash of its key. */
final class KeyedChangelog extends ProcessFunction<LazyEvent, Tuple2<Integer, RowData>> {
  private static final long serialVersionUID = 1L;

  private final RowConverter converter;
  private final ChangelogRows changelog;

  KeyedChangelog(RowConverter converter, ChangelogRows changelog) {
    this.converter = converter;
    this.changelog = changelog;
  }

  @Override
  public void processElement(
      LazyEvent input, Context context, Collector<Tuple2<Integer, RowData>> out) {
    converter.convert(
        input,
        (kind, row) -> out.collect(Tuple2.of(changelog.hashOfKey(input, kind), row)),
        failed -> context.output(RowsOperator.FAILED, failed));
  }
}
