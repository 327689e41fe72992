package io.pgstream.job.sink;

import io.pgstream.event.Event;
import io.pgstream.job.postgres.Database;
import io.pgstream.job.postgres.runner.JobRun;
import io.pgstream.job.postgres.store.RepairStore;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Tells Postgres which topics each subscription has written. A comparison must read each topic that
 * a row has gone to, also when none goes there any more.
 */
final class WrittenTopics {
  private static final int MAX_REMEMBERED = 50_000;

  /** A longer key might not fit the index. A table's owner can store a change under any key. */
  private static final int MAX_KEY_LENGTH = 600;

  private final List<JobRun> runs;
  private final Set<RepairStore.Written> known = new HashSet<>();
  private final List<RepairStore.Written> unstored = new ArrayList<>();
  private RepairStore.Written last = new RepairStore.Written("", "");

  WrittenTopics(List<JobRun> runs) {
    this.runs = runs;
  }

  void add(Event event) {
    String subscription = event.subscription();
    if (subscription != null
        && !(last.topic().equals(event.topic()) && last.subscription().equals(subscription))) {
      last = new RepairStore.Written(subscription, event.topic());
      if (subscription.length() <= MAX_KEY_LENGTH && known.add(last)) {
        unstored.add(last);
      }
    }
  }

  /** Call it before each checkpoint. */
  void store() {
    for (JobRun run : unstored.isEmpty() ? List.<JobRun>of() : runs) {
      try (Database database = Database.openWithTimeout(run.postgres())) {
        run.store(database).repairs().noteTopics(unstored);
      }
    }
    unstored.clear();
    if (known.size() > MAX_REMEMBERED) {
      known.clear();
    }
  }
}
