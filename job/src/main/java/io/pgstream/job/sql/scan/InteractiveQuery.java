package io.pgstream.job.sql.scan;

/** Tells a query whose rows go to the client from an INSERT. */
final class InteractiveQuery {
  private InteractiveQuery() {}

  /**
   * Flink tells a source nothing of its sink. But only for a query does the method that executes
   * one operation call the planner itself. If a later Flink differs, a query is taken for an
   * INSERT.
   */
  static boolean isBeingPlanned() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .filter(
                        frame ->
                            frame
                                    .getClassName()
                                    .equals(
                                        "org.apache.flink.table.api.internal.TableEnvironmentImpl")
                                && !frame.getMethodName().equals("translate"))
                    .findFirst())
        .filter(
            caller ->
                caller.getMethodName().equals("executeInternal")
                    && caller
                        .getDescriptor()
                        .startsWith("(Lorg/apache/flink/table/operations/Operation;)"))
        .isPresent();
  }
}
