package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.generator.HttpTarget;
import dev.heddle.loadtest.generator.Load;
import dev.heddle.loadtest.generator.LoadResult;
import dev.heddle.loadtest.generator.LoadRun;
import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.HaProxy;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "restart",
    description = "Two demos behind HAProxy, restarted in turn by SIGTERM under steady load.")
public final class RestartBenchmark extends Benchmark {
  private static final int EXIT_ON_SIGTERM = 143;
  private static final Duration WARM_UP = Duration.ofSeconds(2);
  private static final Duration SETTLE = Duration.ofSeconds(1);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Duration UNTIL_STOPPED = Duration.ofDays(1);

  @Option(names = "--haproxy", paramLabel = "PROGRAM", description = "HAProxy's program.")
  String program = "haproxy";

  @Option(names = "--restarts", paramLabel = "N", description = "Restarts in all; 2 if quick.")
  int restarts = 6;

  @Option(names = "--rate", paramLabel = "N", description = "Quick requests per second.")
  int rate = 1000;

  private final List<ChildServer> servers = new ArrayList<>();
  private final Map<String, LoadRun> loads = new LinkedHashMap<>();

  @Override
  protected void validate() {
    if (restarts < 1 || rate < 1) {
      throw new IllegalArgumentException("--restarts and --rate must be at least 1");
    }
  }

  @Override
  protected void measure(Report report) throws IOException, InterruptedException {
    int count = quick ? 2 : restarts;
    Section section = report.section("%d restarts behind HAProxy".formatted(count));
    section.note(
        "HAProxy asks /ready every 250 ms, retries nothing, and speaks the PROXY protocol, version 1"
            + " to one server and 2 to the other. The drain delay is 1 s. The slow requests outlast"
            + " it, so some are in flight whenever a server stops listening.");
    try {
      servers.add(startDemo(0, 0));
      servers.add(startDemo(0, 0));
      try (HaProxy balancer = new HaProxy(program, servers.get(0), servers.get(1), log())) {
        balancer.awaitBothUp();
        startLoads(balancer);
        Thread.sleep(WARM_UP.toMillis());
        for (int i = 0; i < count; i++) {
          Thread.sleep(SETTLE.toMillis());
          progress("restart %d of %d".formatted(i + 1, count));
          restart(i % 2, section);
          balancer.awaitBothUp();
        }
        // Long enough for a request that the last restart has stranded to time out.
        Thread.sleep((quick ? SETTLE : TIMEOUT).toMillis());
        finishLoads(report, section);
        checkThatLossWouldShow(report, balancer);
      }
    } finally {
      loads.values().forEach(LoadRun::close);
      servers.forEach(ChildServer::close);
    }
  }

  private ChildServer startDemo(int httpPort, int adminPort)
      throws IOException, InterruptedException {
    return start(
        demo(List.of("-Xmx256m"), httpPort, adminPort)
            .with("--loops=1", "--drain-delay=1s", "--proxy-protocol=127.0.0.1"));
  }

  private void startLoads(HaProxy balancer) {
    byte[] body = "x".repeat(20_000).getBytes(StandardCharsets.US_ASCII);
    HttpTarget post = new HttpTarget("POST", balancer.url("/echo"), List.of(), body, 200, body);
    HttpTarget get = HttpTarget.get(balancer.url("/plaintext"), GREETING);
    startLoad("GET /plaintext", Load.on(get, 32).rate(rate));
    startLoad("POST /echo, 20 KB", Load.on(post, 8).rate(100));
    startLoad("GET /sleep/1500", Load.on(slow(balancer), 32).ramp(Duration.ofMillis(1500)));
  }

  private static HttpTarget slow(HaProxy balancer) {
    return HttpTarget.get(balancer.url("/sleep/1500"), null);
  }

  private void startLoad(String name, Load.Builder load) {
    loads.put(name, LoadRun.start(load.timeout(TIMEOUT).lasting(UNTIL_STOPPED)));
  }

  private void restart(int index, Section section) throws IOException, InterruptedException {
    ChildServer old = servers.get(index);
    long signalledAt = System.nanoTime();
    old.terminate();
    int status = old.awaitExit();
    if (status != EXIT_ON_SIGTERM) {
      throw new IOException(
          "A server did not end on SIGTERM (status " + status + "); see " + log());
    }
    section.add("servers", "s from SIGTERM to exit", (System.nanoTime() - signalledAt) / 1e9);
    servers.set(index, startDemo(old.address("http").getPort(), old.address("admin").getPort()));
    old.close();
  }

  private void finishLoads(Report report, Section section) {
    loads.forEach(
        (name, run) -> {
          LoadResult result = run.stop();
          section.add(name, "replies", (double) result.replies());
          section.add(name, "errors", (double) result.errorCount());
          section.addLatency(name, result.latency());
          report.check("No " + name + " fails", result.clean(), result.summary());
        });
  }

  private void checkThatLossWouldShow(Report report, HaProxy balancer) throws InterruptedException {
    try (LoadRun run = LoadRun.start(Load.on(slow(balancer), 8).lasting(SETTLE))) {
      Thread.sleep(SETTLE.toMillis() / 2);
      servers.get(0).kill();
      LoadResult result = run.await();
      report.check(
          "As a control, SIGKILL does fail requests", result.errorCount() > 0, result.summary());
    }
  }
}
