package dev.heddle.examples.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("once")
class DurationConverterTest {
  @ParameterizedTest
  @CsvSource({
    "500ms, 500",
    "1.5 S, 1500",
    "20, 20000",
    "1m 30s, 90000",
    "2 Minutes, 120000",
    "PT1H, 3600000"
  })
  void readsWhatPeopleType(String text, long millis) {
    assertThat(new DurationConverter().convert(text)).isEqualTo(Duration.ofMillis(millis));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "s", "-1s", "1m30", "1..2", "5 fortnights", "P", "999999999d"})
  void explainsTheRest(String text) {
    assertThatThrownBy(() -> new DurationConverter().convert(text))
        .hasMessageContaining("like 500ms");
  }
}
