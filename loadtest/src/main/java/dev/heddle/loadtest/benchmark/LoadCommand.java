package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.generator.Descriptors;
import dev.heddle.loadtest.generator.Load;
import dev.heddle.loadtest.generator.LoadResult;
import dev.heddle.loadtest.generator.LoadRun;
import dev.heddle.loadtest.generator.Target;
import dev.heddle.loadtest.report.Chart;
import dev.heddle.loadtest.report.Measurement;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

/** What the http and echo commands share: load on a server that the user runs. */
@SuppressWarnings("NullAway.Init") // Picocli fills the fields.
abstract class LoadCommand extends ReportingCommand {
  private static final long MAX_PAYLOAD = 256 << 20;

  /** A server at its limit leaves a few requests queued at any moment, the last included. */
  private static final double TOLERATED_BACKLOG = 0.01;

  @Option(
      names = {"-c", "--connections"},
      paramLabel = "N",
      description = "Connections to keep open.")
  int connections = 64;

  @Option(
      names = "--pipeline",
      paramLabel = "N",
      description = "Requests that a connection sends at once, before it waits for their replies.")
  int pipeline = 1;

  @Option(
      names = "--ramp",
      paramLabel = "TIME",
      defaultValue = "1s",
      description = "Open the connections evenly over this time.")
  Duration ramp;

  @Option(
      names = "--warm-up",
      paramLabel = "TIME",
      defaultValue = "2s",
      description = "Time after the ramp that is not measured.")
  Duration warmUp;

  @Option(
      names = {"-d", "--duration"},
      paramLabel = "TIME",
      defaultValue = "10s",
      description = "Time that is measured.")
  Duration duration;

  @Option(
      names = {"-r", "--rate"},
      paramLabel = "N",
      showDefaultValue = Visibility.NEVER,
      description =
          "Requests per second in all, with latency counted from when each was due. Without it,"
              + " the loop is closed: each reply triggers the next request.")
  double rate;

  @Option(
      names = "--pause",
      paramLabel = "TIME",
      defaultValue = "0s",
      description = "In a closed loop, the wait after each reply.")
  Duration pause;

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      defaultValue = "10s",
      description = "How long a connection or a reply may take.")
  Duration timeout;

  @Option(names = "--threads", paramLabel = "N", description = "The generator's event loops.")
  int threads = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

  @Option(
      names = "--max-errors",
      paramLabel = "N",
      description = "Fail if there are more errors than this.")
  long maxErrors;

  @Option(names = "--max-p99", paramLabel = "TIME", description = "Fail if p99 is above this.")
  @Nullable Duration maxP99;

  private Load load;

  abstract Target target();

  abstract String targetName();

  static int checkedPayload(long bytes) {
    if (bytes > MAX_PAYLOAD) {
      throw new IllegalArgumentException("the payload can be at most 256MiB");
    }
    return (int) bytes;
  }

  /** Reports get passed around, so this leaves out the arguments: a header may hold a secret. */
  @Override
  protected final String title() {
    return "loadtest " + spec.name() + " " + targetName();
  }

  @Override
  protected final void validate() {
    load =
        Load.on(target(), connections)
            .pipeline(pipeline)
            .ramp(ramp)
            .measureAfter(ramp.plus(warmUp))
            .rate(rate)
            .pause(pause)
            .timeout(timeout)
            .threads(threads)
            .lasting(duration);
  }

  @Override
  protected final void measure(Report report) throws InterruptedException {
    Descriptors.require(connections);
    List<Chart.Point> timeline = new ArrayList<>();
    LoadResult result;
    try (LoadRun run = LoadRun.start(load)) {
      long replies = 0;
      for (int second = 1; !run.awaitEnd(Duration.ofSeconds(1)); second++) {
        long inThisSecond = run.replies() - replies;
        replies += inThisSecond;
        timeline.add(new Chart.Point(second, (double) inThisSecond));
        progress(
            "%4d s  %,7d connections served  %,9d replies/s  %,d errors"
                .formatted(second, run.served(), inThisSecond, run.errors()));
      }
      result = run.stop();
    }
    describe(report, result, timeline);
    judge(report, result);
  }

  private void describe(Report report, LoadResult result, List<Chart.Point> timeline) {
    Section section =
        report.section(
            "%,d connections, %s, for %s s"
                .formatted(
                    connections,
                    rate > 0 ? Measurement.format(rate) + " requests/s" : "closed loop",
                    Measurement.format(duration.toMillis() / 1e3)));
    section.add("requests", "replies/s", result.throughput());
    section.addLatency("requests", result.latency());
    section.addLatency("connect and first reply", result.firstReply());
    section.add(Chart.latency("Latency", null)).addLatency("requests", result.latency());
    section
        .add(Chart.of("Throughput, with ramp and warm-up", "seconds", "replies/s", null))
        .add("right replies", timeline);
    if (!result.errors().isEmpty()) {
      Section errors = report.section("Errors, with ramp and warm-up");
      result.errors().forEach((kind, count) -> errors.add(kind, "count", (double) count));
    }
  }

  private void judge(Report report, LoadResult result) {
    report.check(
        maxErrors == 0 ? "Every reply is right" : "At most %,d errors".formatted(maxErrors),
        result.replies() > 0 && result.errorCount() <= maxErrors,
        result.summary());
    if (rate > 0) {
      report.check(
          "The rate is kept",
          result.unsent() <= TOLERATED_BACKLOG * rate * duration.toMillis() / 1e3,
          "%,d requests were still waiting to be sent at the end".formatted(result.unsent()));
    }
    if (maxP99 != null) {
      long p99 = result.latency().getValueAtPercentile(99);
      report.check(
          "p99 is at most " + Measurement.format(maxP99.toNanos() / 1e6) + " ms",
          result.latency().getTotalCount() > 0 && p99 <= maxP99.toNanos(),
          Measurement.format(p99 / 1e6) + " ms");
    }
  }
}
