package dev.heddle.loadtest.compare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.heddle.loadtest.report.Check;
import dev.heddle.loadtest.report.Check.Verdict;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class GoalsTest {
  private final Report report = new Report("loadtest compare", true);
  private final Section section = report.section("work");

  @Test
  void judgesThroughputByTheMedianOfEachRoundsRatioToTheBestRival() {
    for (String metric : List.of(Metric.THROUGHPUT, Metric.CPU)) {
      add("heddle", metric, 110, 220, 330);
      add("netty", metric, 100, 400, 300);
      add("helidon", metric, 10, 20, 30);
      add("go", metric, 100, 200, 300);
    }

    assertThat(judge(Workload.PLAINTEXT_64))
        .extracting(Check::verdict, check -> check.found().split(",")[0])
        .containsExactly(
            tuple(Verdict.PASSED, "met: 1.1 (0.55 to 1.1) times the requests/s of netty"),
            tuple(Verdict.FAILED, "missed: 1.1 (1.1 to 1.1) times the requests/s of go"));
  }

  @Test
  void judgesLatencyAgainstTheQuickestJavaPeer() {
    add("heddle", Metric.P99, 4);
    add("netty", Metric.P99, 100);
    add("jetty", Metric.P99, 2);
    add("go", Metric.P99, 1);

    assertThat(judge(Workload.HOGS))
        .extracting(Check::found)
        .containsExactly(
            "missed: 2 times the p99 ms of jetty; measured against [netty, jetty] only");
  }

  @Test
  void oneBadBurstMissesTheTarget() {
    add("heddle", Metric.ALL_SERVED, 1, 1, 1);
    add("heddle", Metric.ERRORS, 0, 3, 0);

    assertThat(judge(Workload.BURST_HTTP))
        .extracting(Check::verdict)
        .containsExactly(Verdict.FAILED);
  }

  private void add(String server, String metric, double... samples) {
    for (double sample : samples) {
      section.add(server, metric, sample);
    }
    if (!server.equals("heddle")) {
      section.ratio("heddle", server, metric);
    }
  }

  private List<Check> judge(Workload workload) {
    new Goals(report, section).judge(workload);
    return report.result().checks();
  }
}
