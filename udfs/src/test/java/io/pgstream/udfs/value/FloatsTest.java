package io.pgstream.udfs.value;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The expected text is Postgres's. For each value, Jackson's writer gives the digits on the left.
 */
class FloatsTest {
  @ParameterizedTest
  @CsvSource({
    "1.0E23, 9.999999999999999e+22",
    "2.0E23, 1.9999999999999998e+23",
    "3.039653702888685E16, 3.0396537028886848e+16",
    "4.9E-324, 5e-324"
  })
  void aDoubleHasPostgressDigits(double value, String expected) {
    assertThat(Floats.text(Oids.FLOAT8, value)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"7.020222E7, 7.0202224e+07", "1.600438E8, 1.6004381e+08", "1.4E-45, 1e-45"})
  void aRealHasPostgressDigits(float value, String expected) {
    assertThat(Floats.text(Oids.FLOAT4, value)).isEqualTo(expected);
  }
}
