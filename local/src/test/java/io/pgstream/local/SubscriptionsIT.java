package io.pgstream.local;

import org.junit.jupiter.api.Nested;

class SubscriptionsIT {
  @Nested
  class FromTheLog extends SubscriptionSuite {
    FromTheLog() {
      super("wal", true);
    }
  }

  @Nested
  class ByTrigger extends SubscriptionSuite {
    ByTrigger() {
      super("trigger", true);
    }
  }

  @Nested
  class FromTheLogWithNoSuperuser extends SubscriptionSuite {
    FromTheLogWithNoSuperuser() {
      super("wal", false);
    }
  }

  @Nested
  class ByTriggerWithNoSuperuser extends SubscriptionSuite {
    ByTriggerWithNoSuperuser() {
      super("trigger", false);
    }
  }
}
