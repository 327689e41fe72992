package io.pgstream.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.udfs.json.InvalidValueException;
import java.util.List;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;

class PluginFailuresTest {
  @Test
  void aDeadLettersReasonSaysWhatWasThrownAndQuotesNothing() {
    DataException refusal = new DataException("secret", new NumberFormatException("secret"));
    assertThat(
            List.of(
                PluginFailures.ofTransform("cast", refusal),
                PluginFailures.ofConverter("key.converter", refusal)))
        .allSatisfy(
            verdict ->
                assertThat(verdict)
                    .isInstanceOf(InvalidValueException.class)
                    .hasMessageContaining(
                        "DataException, caused by NumberFormatException in PluginFailuresTest.")
                    .hasMessageNotContaining("secret"));
  }
}
