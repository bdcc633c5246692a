package dev.heddle.loadtest.report;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * A chart of lines, or of bars in a group for each x.
 *
 * @param xNames if not empty, the x axis has these labels and a point's x is an index into them
 */
public record Chart(
    String title,
    String xAxis,
    String yAxis,
    List<String> xNames,
    boolean logarithmic,
    @JsonSetter(nulls = Nulls.SET) boolean bars,
    @JsonSetter(nulls = Nulls.SET) @Nullable Limit limit,
    List<Line> lines) {

  private static final List<Double> PERCENTILES = List.of(50.0, 75.0, 90.0, 99.0, 99.9, 100.0);
  private static final List<String> PERCENTILE_NAMES =
      List.of("p50", "p75", "p90", "p99", "p99.9", "max");

  /** A horizontal line across the chart. */
  public record Limit(String name, double y) {}

  public record Point(double x, double y) {}

  /** A line. If it has an {@code ending}, its last point is marked with that text. */
  public record Line(
      String name, List<Point> points, @JsonSetter(nulls = Nulls.SET) @Nullable String ending) {}

  public static Chart of(String title, String xAxis, String yAxis, @Nullable Limit limit) {
    return new Chart(title, xAxis, yAxis, List.of(), false, false, limit, new ArrayList<>());
  }

  /** An empty chart for {@link #addLatency}. */
  public static Chart latency(String title, @Nullable Limit limit) {
    return new Chart(
        title, "percentile", "ms", PERCENTILE_NAMES, true, false, limit, new ArrayList<>());
  }

  public static Chart bars(String title, String yAxis, List<String> groups) {
    return new Chart(title, "", yAxis, groups, false, true, null, new ArrayList<>());
  }

  public void addByRound(Measurement measurement) {
    List<Double> samples = measurement.samples();
    add(
        measurement.subject(),
        IntStream.range(0, samples.size())
            .mapToObj(i -> new Point(i + 1, samples.get(i)))
            .toList());
  }

  public void add(String name, List<Point> points) {
    lines.add(new Line(name, points, null));
  }

  public void addLatency(String name, Histogram nanos) {
    if (nanos.getTotalCount() > 0) {
      add(
          name,
          IntStream.range(0, PERCENTILES.size())
              .mapToObj(i -> new Point(i, nanos.getValueAtPercentile(PERCENTILES.get(i)) / 1e6))
              .toList());
    }
  }
}
