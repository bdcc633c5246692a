package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.generator.HttpTarget;
import dev.heddle.loadtest.generator.Load;
import dev.heddle.loadtest.generator.LoadResult;
import dev.heddle.loadtest.generator.LoadRun;
import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.Cores;
import dev.heddle.loadtest.process.Launch;
import dev.heddle.loadtest.report.Chart;
import dev.heddle.loadtest.report.Measurement;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import dev.heddle.loadtest.servers.NettyServer.Handlers;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "stalls",
    description = "Latency of quick requests on one loop, beside handlers that block or compute.")
public final class StallsBenchmark extends Benchmark {
  private static final int TARGET_MILLIS = 20;
  private static final int QUICK_CONNECTIONS = 16;
  private static final Duration LEAD = Duration.ofMillis(500);
  private static final Duration TIMEOUT = Duration.ofSeconds(2);
  private static final List<Stall> STALLS =
      List.of(new Stall(50, "/block/2000"), new Stall(20, "/lock/100"), new Stall(2, "/spin/2000"));

  @Option(names = "--rate", paramLabel = "N", description = "Quick requests per second.")
  int rate = 1000;

  private record Stall(int connections, String path) {
    @Override
    public String toString() {
      return connections + " x " + path;
    }
  }

  private record Outcome(LoadResult quickRequests, LoadResult slowRequests) {}

  @Override
  protected void validate() {
    if (rate < 1) {
      throw new IllegalArgumentException("--rate must be at least 1");
    }
  }

  @Override
  protected void measure(Report report) throws IOException, InterruptedException {
    Cores cores = Cores.split();
    Section section = report.section("GET /plaintext at %,d requests/s".formatted(rate));
    section.note(
        "Each row is a new server with one loop on one core, which has served only /plaintext."
            + " The window opens as the first slow requests arrive, so the maximum covers the time"
            + " before any route is learned. Latency counts from when a request was due; one that"
            + " got no answer counts with the time that it had waited.");
    Chart chart =
        section.add(Chart.latency("Quick requests", new Chart.Limit("p99 target", TARGET_MILLIS)));
    for (Stall stall : STALLS) {
      Outcome heddle = run(demo(FIXED_HEAP).with("--loops=1").pinned(cores), stall, section, chart);
      run(netty("raw Netty", Handlers.ON_LOOP).pinned(cores), stall, section, chart);
      report.check(
          "Heddle answers everything beside " + stall,
          heddle.quickRequests().clean() && heddle.slowRequests().clean(),
          "quick: %s; slow: %s"
              .formatted(heddle.quickRequests().summary(), heddle.slowRequests().summary()));
      double p99 = heddle.quickRequests().latency().getValueAtPercentile(99) / 1e6;
      report.checkSpeed(
          "p99 under %d ms beside %s".formatted(TARGET_MILLIS, stall),
          p99 < TARGET_MILLIS,
          Measurement.format(p99) + " ms");
    }
  }

  private Outcome run(Launch launch, Stall stall, Section section, Chart chart)
      throws IOException, InterruptedException {
    String subject = launch.name() + ", " + stall;
    progress(subject);
    Duration window = Duration.ofSeconds(quick ? 3 : 8);
    try (ChildServer server = start(launch)) {
      HttpTarget plaintext = HttpTarget.get(server.url("/plaintext"), GREETING);
      LoadRun.complete(
          Load.on(plaintext, QUICK_CONNECTIONS).lasting(Duration.ofSeconds(quick ? 1 : 5)));
      Load quickLoad =
          Load.on(plaintext, QUICK_CONNECTIONS)
              .rate(rate)
              .measureAfter(LEAD)
              .timeout(TIMEOUT)
              .lasting(window);
      Load slowLoad =
          Load.on(HttpTarget.get(server.url(stall.path()), null), stall.connections())
              .lasting(window);
      try (LoadRun quickRun = LoadRun.start(quickLoad)) {
        Thread.sleep(LEAD.toMillis());
        try (LoadRun slowRun = LoadRun.start(slowLoad)) {
          Outcome outcome = new Outcome(quickRun.await(), slowRun.stop());
          section.add(subject, "quick replies/s", outcome.quickRequests().throughput());
          section.addLatency(subject, outcome.quickRequests().latency());
          section.add(subject, "slow replies", (double) outcome.slowRequests().replies());
          chart.addLatency(subject, outcome.quickRequests().latency());
          return outcome;
        }
      }
    }
  }
}
