package dev.heddle.loadtest.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.HdrHistogram.Histogram;

/** One experiment. Its measurements show as a table: a row per subject, a column per metric. */
public record Section(
    String title, List<String> notes, List<Measurement> measurements, List<Chart> charts) {

  public void note(String text) {
    notes.add(text);
  }

  /** Adds a sample. The metric's name includes its unit. */
  public void add(String subject, String metric, double sample) {
    if (find(subject, metric).isEmpty()) {
      measurements.add(new Measurement(subject, metric, new ArrayList<>()));
    }
    get(subject, metric).samples().add(sample);
  }

  public Chart add(Chart chart) {
    charts.add(chart);
    return chart;
  }

  public void addLatency(String subject, Histogram nanos) {
    if (nanos.getTotalCount() > 0) {
      add(subject, "p50 ms", nanos.getValueAtPercentile(50) / 1e6);
      add(subject, "p99 ms", nanos.getValueAtPercentile(99) / 1e6);
      add(subject, "p99.9 ms", nanos.getValueAtPercentile(99.9) / 1e6);
      add(subject, "max ms", nanos.getMaxValue() / 1e6);
    }
  }

  public Measurement get(String subject, String metric) {
    return find(subject, metric)
        .orElseThrow(() -> new IllegalStateException(subject + " has no figure for " + metric));
  }

  /** Adds a row with the ratio in each round, and returns the ratio of the two medians. */
  public double ratio(String subject, String baseline, String metric) {
    Measurement above = get(subject, metric);
    Measurement below = get(baseline, metric);
    for (int round = 0; round < above.samples().size(); round++) {
      add(
          ratioRow(subject, baseline),
          metric,
          above.samples().get(round) / below.samples().get(round));
    }
    return above.median() / below.median();
  }

  /** The row that {@link #ratio} added. */
  public Optional<Measurement> findRatio(String subject, String baseline, String metric) {
    return find(ratioRow(subject, baseline), metric);
  }

  private static String ratioRow(String subject, String baseline) {
    return subject + " / " + baseline + ", by round";
  }

  public Optional<Measurement> find(String subject, String metric) {
    return measurements.stream()
        .filter(each -> each.subject().equals(subject) && each.metric().equals(metric))
        .findFirst();
  }
}
