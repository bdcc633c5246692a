package dev.heddle.loadtest.report;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** One metric of one subject, with a sample per round. */
@JsonIgnoreProperties(
    value = {"median", "text"},
    allowGetters = true)
public record Measurement(String subject, String metric, List<Double> samples) {

  @JsonProperty
  public double median() {
    List<Double> sorted = samples.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  /** The median, followed by the lowest and highest sample if there are several. */
  @JsonProperty
  public String text() {
    if (samples.size() == 1) {
      return format(median());
    }
    return "%s (%s to %s)"
        .formatted(
            format(median()), format(Collections.min(samples)), format(Collections.max(samples)));
  }

  /** Three significant digits, and all the digits of a larger number. */
  public static String format(double value) {
    if (Math.abs(value) >= 100 || !Double.isFinite(value)) {
      return String.format(Locale.ROOT, "%,.0f", value);
    }
    return BigDecimal.valueOf(value).round(new MathContext(3)).stripTrailingZeros().toPlainString();
  }
}
