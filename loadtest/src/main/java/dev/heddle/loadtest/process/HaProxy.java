package dev.heddle.loadtest.process;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** HAProxy on loopback in front of two servers. It retries nothing, so it hides no failure. */
public final class HaProxy implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final String CONFIGURATION =
      """
      defaults
        mode http
        log stdout format raw local0
        option httplog
        option dontlog-normal
        option log-separate-errors
        retries 0
        timeout connect 2s
        timeout client 30s
        timeout server 30s

      listen heddle
        bind 127.0.0.1:%d
        balance roundrobin
        stats uri /balancer
        option httpchk GET /ready
        timeout check 2s
        default-server check inter 250ms fall 2 rise 2
        server 0 127.0.0.1:%s port %s send-proxy
        server 1 127.0.0.1:%s port %s send-proxy-v2
      """;

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final int port;
  private final Path log;
  private final Process process;
  private final Thread killOnExit;

  /** Starts it, and leaves its configuration beside the log. */
  public HaProxy(String program, ChildServer first, ChildServer second, Path log)
      throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    this.log = log;
    Path configuration =
        Files.writeString(
            log.resolveSibling("haproxy.cfg"),
            CONFIGURATION.formatted(
                port,
                first.announced("http"),
                first.announced("admin"),
                second.announced("http"),
                second.announced("admin")));
    try {
      process =
          new ProcessBuilder(program, "-db", "-f", configuration.toString())
              .redirectErrorStream(true)
              .redirectOutput(Redirect.appendTo(log.toFile()))
              .start();
    } catch (IOException e) {
      throw new IOException(
          "this benchmark needs HAProxy (apt install haproxy), on the PATH or named by --haproxy",
          e);
    }
    killOnExit = new Thread(process::destroyForcibly);
    Runtime.getRuntime().addShutdownHook(killOnExit);
  }

  public URI url(String path) {
    return URI.create("http://127.0.0.1:" + port + path);
  }

  /** Waits until it sends requests to both servers. */
  public void awaitBothUp() throws IOException, InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!bothUp()) {
      if (!process.isAlive() || System.nanoTime() - deadline > 0) {
        throw new IOException("HAProxy does not find both servers ready; see " + log);
      }
      Thread.sleep(100);
    }
  }

  private boolean bothUp() throws InterruptedException {
    HttpRequest request = HttpRequest.newBuilder(url("/balancer;csv")).timeout(PATIENCE).build();
    try {
      List<String> rows = client.send(request, BodyHandlers.ofString()).body().lines().toList();
      return rows.stream().filter(row -> row.matches("heddle,[01],.*,UP,.*")).count() == 2;
    } catch (IOException notListeningYet) {
      return false;
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
    Runtime.getRuntime().removeShutdownHook(killOnExit);
  }
}
