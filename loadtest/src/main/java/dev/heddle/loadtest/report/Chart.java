package dev.heddle.loadtest.report;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * A line chart.
 *
 * @param xNames if not empty, the x axis has these labels and a point's x is an index into them
 */
public record Chart(
    String title,
    String xAxis,
    String yAxis,
    List<String> xNames,
    boolean logarithmic,
    @Nullable Limit limit,
    List<Line> lines) {

  private static final List<Double> PERCENTILES = List.of(50.0, 75.0, 90.0, 99.0, 99.9, 100.0);
  private static final List<String> PERCENTILE_NAMES =
      List.of("p50", "p75", "p90", "p99", "p99.9", "max");

  /** A horizontal line across the chart. */
  public record Limit(String name, double y) {}

  public record Point(double x, double y) {}

  /** A line. If it has an {@code ending}, its last point is marked with that text. */
  public record Line(String name, List<Point> points, @Nullable String ending) {}

  public static Chart of(String title, String xAxis, String yAxis, @Nullable Limit limit) {
    return new Chart(title, xAxis, yAxis, List.of(), false, limit, new ArrayList<>());
  }

  /** An empty chart for {@link #addLatency}. */
  public static Chart latency(String title, @Nullable Limit limit) {
    return new Chart(title, "percentile", "ms", PERCENTILE_NAMES, true, limit, new ArrayList<>());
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
