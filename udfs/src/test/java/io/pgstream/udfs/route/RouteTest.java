package io.pgstream.udfs.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.pgstream.event.Failure;
import io.pgstream.udfs.json.Json;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteTest {
  private static final Route DEFAULTS = new Route("default", "pk".getBytes(UTF_8), List.of(), null);

  private static String text(byte[] utf8) {
    return utf8 == null ? null : new String(utf8, UTF_8);
  }

  private static Route with(String metadata) {
    return DEFAULTS.with(Json.parse(metadata.replace('\'', '"')));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "null                                            | default pk []",
        "{'topic': null, 'key': null, 'headers': null}   | default pk []",
        "{'topic': 'people', 'key': 'everyone'}          | people everyone []",
        "{'key': {'a': [1, 2.0]}}                        | default {'a':[1,2.0]} []",
        "{'key': 7, 'unknown': 1}                        | default 7 []",
        "{'headers': {'a': 'x', 'n': [1, 2], 'z': null}} | default pk [a=x, n=[1,2], z=null]",
        "{'headers': {'pgstream-id': 'forged'}}          | default pk []"
      })
  void metadataReplacesTheDefaultsThatItNames(String metadata, String expected) {
    Route route = with(metadata);
    assertThat(route.failure()).isNull();
    assertThat(
            route.topic()
                + " "
                + text(route.key())
                + " "
                + route.headers().stream()
                    .map(header -> header.name() + "=" + text(header.value()))
                    .toList())
        .isEqualTo(expected.replace('\'', '"'));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "[]              | metadata is not a JSON object",
        "{'topic': 3}    | metadata.topic is not a string",
        "{'headers': []} | metadata.headers is not a JSON object"
      })
  void malformedMetadataFails(String metadata, String reason) {
    assertThat(with(metadata).failure()).isEqualTo(new Failure(Failure.Code.METADATA, reason));
  }
}
