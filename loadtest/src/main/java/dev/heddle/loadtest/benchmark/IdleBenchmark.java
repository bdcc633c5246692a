package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.generator.HttpTarget;
import dev.heddle.loadtest.generator.Load;
import dev.heddle.loadtest.generator.LoadResult;
import dev.heddle.loadtest.generator.LoadRun;
import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.report.Measurement;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;

@Command(name = "idle", description = "The CPU that the demo uses when it has nothing to do.")
public final class IdleBenchmark extends Benchmark {
  private static final double TARGET_PERCENT = 0.5;
  private static final int CONNECTIONS = 64;

  @Override
  protected void measure(Report report) throws IOException, InterruptedException {
    int seconds = quick ? 2 : 20;
    Section section = report.section("An idle server");
    section.note(
        ("The demo, with default settings, serves blocking requests and then keeps %d silent"
                + " connections. The figure is the whole JVM's CPU time over %d s.")
            .formatted(CONNECTIONS, seconds));
    try (ChildServer server = start(demo(List.of()))) {
      Load oneRequestEach =
          Load.on(HttpTarget.get(server.url("/block/5"), null), CONNECTIONS)
              .pause(Duration.ofHours(1))
              .withoutReconnecting()
              .lasting(Duration.ofMinutes(30));
      try (LoadRun run = LoadRun.start(oneRequestEach)) {
        do {
          Thread.sleep(quick ? 1000 : 5000);
        } while (run.served() + run.lost() < CONNECTIONS);
        LoadResult result = run.stop();
        report.check("Every reply is right", result.clean(), result.summary());
        progress("watching for " + seconds + " s");
        Duration before = server.cpuTime();
        Thread.sleep(seconds * 1000L);
        double percent = server.cpuTime().minus(before).toMillis() / (seconds * 10.0);
        section.add(HEDDLE, "% of a core", percent);
        report.checkSpeed(
            "Under " + TARGET_PERCENT + "% of a core",
            percent < TARGET_PERCENT,
            Measurement.format(percent) + "%");
      }
    }
  }
}
