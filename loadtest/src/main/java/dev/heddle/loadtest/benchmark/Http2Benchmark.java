package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.Cores;
import dev.heddle.loadtest.process.H2load;
import dev.heddle.loadtest.process.Launch;
import dev.heddle.loadtest.report.Measurement;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import dev.heddle.loadtest.servers.NettyHttp2Server;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "h2", description = "The demo's HTTP/2 against raw Netty's, under h2load.")
public final class Http2Benchmark extends Benchmark {
  private static final String NETTY = "raw Netty";
  private static final String THROUGHPUT = "requests/s";
  private static final String EFFICIENCY = "requests per CPU second";
  private static final String REPLY_SIZE = "bytes per reply";
  private static final double TARGET = 0.9;

  @Mixin Rounds rounds = new Rounds();

  @Option(names = "--connections", paramLabel = "N", description = "h2load's connections.")
  int connections = 16;

  @Option(names = "--streams", paramLabel = "N", description = "Streams at once on each.")
  int streams = 16;

  @Override
  protected void validate() {
    rounds.validate();
    if (connections < 1 || streams < 1) {
      throw new IllegalArgumentException("--connections and --streams must be at least 1");
    }
  }

  @Override
  protected void measure(Report report) throws IOException, InterruptedException {
    Cores cores = Cores.split();
    List<Launch> launches =
        List.of(
            demo(FIXED_HEAP).with("--loops=1").pinned(cores),
            ownClass(NETTY, FIXED_HEAP, NettyHttp2Server.class).pinned(cores));
    Section section =
        report.section(
            "GET /plaintext over HTTP/2, %d connections of %d streams"
                .formatted(connections, streams));
    try (Field field = Field.start(this, launches)) {
      section.note(
          "The server is on one core and h2load on another. Heddle's engine is %s. %s"
              .formatted(field.servers().get(0).announced("engine"), rounds.describe(quick)));
      long errors = 0;
      for (ChildServer server : field.servers()) {
        progress("warming up " + server.name());
        errors += load(server, rounds.warmUp(quick)).errors();
      }
      for (int round = 1; round <= rounds.count(quick); round++) {
        for (ChildServer server : field.inRound(round)) {
          errors += runRound(section, server, round);
        }
      }
      report.check("h2load sees no errors", errors == 0, errors + " errors");
    }
    double sizes = section.ratio(HEDDLE, NETTY, REPLY_SIZE);
    report.check(
        "The replies are of the same size", Math.abs(sizes - 1) < 0.02, Measurement.format(sizes));
    for (String metric : List.of(THROUGHPUT, EFFICIENCY)) {
      double ratio = section.ratio(HEDDLE, NETTY, metric);
      report.checkSpeed(
          "Median %s at least %s times raw Netty's".formatted(metric, TARGET),
          ratio >= TARGET,
          Measurement.format(ratio));
    }
  }

  private long runRound(Section section, ChildServer server, int round)
      throws IOException, InterruptedException {
    Duration before = server.cpuTime();
    H2load run = load(server, rounds.seconds(quick));
    double efficiency = run.requests() * 1e9 / server.cpuTime().minus(before).toNanos();
    section.add(server.name(), THROUGHPUT, run.throughput());
    section.add(server.name(), EFFICIENCY, efficiency);
    section.add(server.name(), REPLY_SIZE, (double) run.bytes() / run.requests());
    progress(
        "round %d  %-10s %,9.0f requests/s  %,9.0f per CPU second"
            .formatted(round, server.name(), run.throughput(), efficiency));
    return run.errors();
  }

  private H2load load(ChildServer server, int seconds) throws IOException, InterruptedException {
    return H2load.run(server.url("/plaintext"), connections, streams, seconds);
  }
}
