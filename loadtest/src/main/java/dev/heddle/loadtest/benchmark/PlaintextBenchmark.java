package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.Cores;
import dev.heddle.loadtest.process.Launch;
import dev.heddle.loadtest.process.Wrk;
import dev.heddle.loadtest.report.Chart;
import dev.heddle.loadtest.report.Measurement;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import dev.heddle.loadtest.servers.NettyServer.Handlers;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "plaintext", description = "The demo's /plaintext against raw Netty, under wrk.")
public final class PlaintextBenchmark extends Benchmark {
  private static final String NETTY = "raw Netty";
  private static final String THROUGHPUT = "requests/s";
  private static final String EFFICIENCY = "requests per CPU second";
  private static final double TARGET = 0.9;

  @Mixin Rounds rounds = new Rounds();

  @Option(names = "--connections", paramLabel = "N", description = "wrk's connections.")
  int connections = 64;

  @Override
  protected void validate() {
    rounds.validate();
  }

  @Override
  protected void measure(Report report) throws IOException, InterruptedException {
    Cores cores = Cores.split();
    List<Launch> launches =
        List.of(
            demo(FIXED_HEAP).with("--loops=1").pinned(cores),
            netty(NETTY, Handlers.ON_LOOP).pinned(cores));
    Section section = report.section("GET /plaintext, %d connections".formatted(connections));
    try (Field field = Field.start(this, launches)) {
      section.note(
          "The server is on one core and wrk on another. Heddle's engine is %s. %s"
              .formatted(field.servers().get(0).announced("engine"), rounds.describe(quick)));
      long errors = 0;
      for (ChildServer server : field.servers()) {
        progress("warming up " + server.name());
        errors += Wrk.run(server.url("/plaintext"), connections, rounds.warmUp(quick)).errors();
      }
      for (int round = 1; round <= rounds.count(quick); round++) {
        for (ChildServer server : field.inRound(round)) {
          errors += runRound(section, server, round);
        }
      }
      report.check("wrk sees no errors", errors == 0, errors + " errors");
      checkSameReplies(report, field.servers());
    }
    Chart chart = section.add(Chart.of("Throughput by round", "round", THROUGHPUT, null));
    for (Launch launch : launches) {
      chart.addByRound(section.get(launch.name(), THROUGHPUT));
    }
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
    Wrk wrk = Wrk.run(server.url("/plaintext"), connections, rounds.seconds(quick));
    double efficiency = wrk.requests() * 1e9 / server.cpuTime().minus(before).toNanos();
    section.add(server.name(), THROUGHPUT, wrk.throughput());
    section.add(server.name(), EFFICIENCY, efficiency);
    section.add(server.name(), "bytes per reply", (double) wrk.bytes() / wrk.requests());
    progress(
        "round %d  %-10s %,9.0f requests/s  %,9.0f per CPU second"
            .formatted(round, server.name(), wrk.throughput(), efficiency));
    return wrk.errors();
  }

  private static void checkSameReplies(Report report, List<ChildServer> servers)
      throws IOException, InterruptedException {
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    Map<String, String> replies = new TreeMap<>();
    boolean right = true;
    for (ChildServer server : servers) {
      HttpResponse<String> reply =
          client.send(
              HttpRequest.newBuilder(server.url("/plaintext"))
                  .timeout(Duration.ofSeconds(10))
                  .build(),
              BodyHandlers.ofString());
      Map<String, List<String>> headers = new TreeMap<>(reply.headers().map());
      headers.replace("date", List.of("..."));
      right &= reply.statusCode() == 200 && reply.body().equals(GREETING);
      replies.put(server.name(), reply.statusCode() + " " + headers + " " + reply.body());
    }
    boolean same = replies.values().stream().distinct().count() == 1;
    report.check(
        "Every server sends the same right reply",
        right && same,
        same ? replies.values().iterator().next() : replies.toString());
  }
}
