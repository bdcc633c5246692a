package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.Cores;
import dev.heddle.loadtest.process.Launch;
import dev.heddle.loadtest.process.Wrk;
import dev.heddle.loadtest.report.Measurement;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "overhead",
    description = "The demo's /plaintext with metrics and log ids on, against both off.")
public final class OverheadBenchmark extends Benchmark {
  private static final String ON = "on";
  private static final String OFF = "off";
  private static final String THROUGHPUT = "requests/s";
  private static final String EFFICIENCY = "requests per CPU second";
  private static final String SERIES =
      "heddle_http_requests_total{listener=\"http\",route=\"GET /plaintext\",status=\"2xx\"} ";
  private static final double TARGET = 0.95;

  @Mixin Rounds rounds = new Rounds();

  @Option(names = "--connections", paramLabel = "N", description = "wrk's connections.")
  int connections = 64;

  private long answeredWhileOn;
  private long errors;

  @Override
  protected void validate() {
    rounds.validate();
  }

  @Override
  protected void measure(Report report) throws IOException, InterruptedException {
    Launch demo = demo(FIXED_HEAP).with("--loops=1").pinned(Cores.split());
    List<Launch> launches =
        List.of(
            new Launch(ON, demo.command()),
            new Launch(OFF, demo.command()).with("--no-metrics", "--no-log-ids"));
    Section section = report.section("GET /plaintext, %d connections".formatted(connections));
    section.note("The server is on one core and wrk on another. " + rounds.describe(quick));
    try (Field field = Field.start(this, launches)) {
      for (ChildServer server : field.servers()) {
        progress("warming up " + server.name());
        load(server, rounds.warmUp(quick));
      }
      for (int round = 1; round <= rounds.count(quick); round++) {
        for (ChildServer server : field.inRound(round)) {
          runRound(section, server, round);
        }
      }
      report.check("wrk sees no errors", errors == 0, errors + " errors");
      double counted = counted(field.servers().get(0));
      report.check(
          "Only the server with metrics has counted, and it missed no request",
          counted >= answeredWhileOn && counted(field.servers().get(1)) == 0,
          "%,.0f counted, %,d answered".formatted(counted, answeredWhileOn));
    }
    for (String metric : List.of(THROUGHPUT, EFFICIENCY)) {
      double ratio = section.ratio(ON, OFF, metric);
      report.checkSpeed(
          "Median %s with both on at least %s times that with both off".formatted(metric, TARGET),
          ratio >= TARGET,
          Measurement.format(ratio));
    }
  }

  private Wrk load(ChildServer server, int seconds) throws IOException, InterruptedException {
    Wrk wrk = Wrk.run(server.url("/plaintext"), connections, seconds);
    errors += wrk.errors();
    answeredWhileOn += server.name().equals(ON) ? wrk.requests() : 0;
    return wrk;
  }

  private void runRound(Section section, ChildServer server, int round)
      throws IOException, InterruptedException {
    Duration before = server.cpuTime();
    Wrk wrk = load(server, rounds.seconds(quick));
    double efficiency = wrk.requests() * 1e9 / server.cpuTime().minus(before).toNanos();
    section.add(server.name(), THROUGHPUT, wrk.throughput());
    section.add(server.name(), EFFICIENCY, efficiency);
    progress(
        "round %d  %-3s %,9.0f requests/s  %,9.0f per CPU second"
            .formatted(round, server.name(), wrk.throughput(), efficiency));
  }

  private static double counted(ChildServer server) throws IOException, InterruptedException {
    URI metrics = URI.create("http://127.0.0.1:" + server.announced("admin") + "/metrics");
    HttpRequest scrape = HttpRequest.newBuilder(metrics).timeout(Duration.ofSeconds(30)).build();
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .build()
        .send(scrape, BodyHandlers.ofLines())
        .body()
        .filter(line -> line.startsWith(SERIES))
        .mapToDouble(line -> Double.parseDouble(line.substring(SERIES.length())))
        .sum();
  }
}
