package io.pgstream.job.sql.script;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.pgstream.job.PgstreamException;
import io.pgstream.udfs.json.Json;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.ConnectException;
import java.sql.SQLException;
import java.util.List;
import org.apache.flink.runtime.execution.CancelTaskException;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.runtime.tasks.ExceptionInChainedOperatorException;
import org.apache.flink.table.api.JsonExistsOnError;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.binary.BinaryStringDataUtil;
import org.apache.flink.table.runtime.functions.SqlJsonUtils;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class FailurePolicyTest {
  private static final FailurePolicy POLICY = new FailurePolicy("a.sql:3", "Calc");
  private static final BinaryStringData SECRET = BinaryStringData.fromString("secret");

  static final List<ThrowingCallable> FUNCTIONS =
      List.of(
          () -> BinaryStringDataUtil.toInt(SECRET),
          () -> BinaryStringDataUtil.toDouble(SECRET),
          () -> BinaryStringDataUtil.toDecimal(SECRET, 10, 2),
          () -> BinaryStringDataUtil.toBoolean(SECRET),
          () -> BinaryStringDataUtil.toDate(SECRET),
          () -> BinaryStringDataUtil.toTimestamp(SECRET, 3),
          () -> BigDecimal.ONE.divide(BigDecimal.ZERO),
          () -> SqlJsonUtils.jsonExists("{secret", "$.a", JsonExistsOnError.ERROR),
          () -> SqlJsonUtils.jsonExists("{\"secret\": 1}", "strict $.a", JsonExistsOnError.ERROR),
          () -> Json.parse("secret"));

  @ParameterizedTest
  @FieldSource("FUNCTIONS")
  void aRowsFailureEndsTheJobWithoutItsValue(ThrowingCallable function) {
    Throwable failure = POLICY.inPlaceOf(catchThrowable(function));
    assertThat(failure)
        .isInstanceOf(SuppressRestartsException.class)
        .hasMessageContainingAll("a.sql:3", "Calc", "TRY_CAST")
        .hasMessageNotContaining("secret");
    assertThat(failure.getCause()).hasNoCause();
  }

  @Test
  void anOutageIsTriedAgainWithoutTheKeyThatWasLookedUp() {
    Throwable outage =
        new IOException(
            "Failed for secret",
            new SQLException("secret", "08001", new ConnectException("Connection refused")));
    assertThat(POLICY.inPlaceOf(outage))
        .isInstanceOf(PgstreamException.class)
        .hasNoCause()
        .hasMessageContainingAll("08001", "Connection refused", "tries again")
        .hasMessageNotContaining("secret");
  }

  @Test
  void whatIsNotTheOperatorsOwnPassesAsItIs() {
    assertThat(
            List.of(
                new ExceptionInChainedOperatorException(new NumberFormatException()),
                new CancelTaskException(),
                new OutOfMemoryError(),
                new PgstreamException("Ours").withoutRestart()))
        .allSatisfy(failure -> assertThat(POLICY.inPlaceOf(failure)).isSameAs(failure));
  }
}
