package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("once")
class ByteSizeTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "512m",
        "512M",
        "512MB",
        "512MiB",
        "512mib",
        "512Mi",
        " 512 MiB\r\n",
        "0.5g",
        "524288k",
        "536870912"
      })
  void readsSizesAsPeopleWriteThem(String text) {
    assertThat(ByteSize.parse(text)).isEqualTo(512L << 20);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "''|not a size",
        "-1m|not a size",
        "1,5g|not a size",
        "12x|not a size",
        "1.024|fraction",
        "9999999999t|too large"
      })
  void saysWhatIsWrong(String text, String cause) {
    assertThatThrownBy(() -> ByteSize.parse(text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({"0,0 B", "1023,1023 B", "65536,64 KiB", "1610612736,1.5 GiB", "104857600,100 MiB"})
  void formatsWithTheLargestUnit(long bytes, String text) {
    assertThat(ByteSize.format(bytes)).isEqualTo(text);
  }
}
