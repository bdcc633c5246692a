package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static dev.heddle.server.testing.RawClient.head;
import static dev.heddle.server.testing.SampleRoutes.BINARY;
import static dev.heddle.server.testing.SampleRoutes.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.Plateau;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Timeouts, and the bounds on what one HTTP connection can make the server hold. */
class HttpLimitsTest {
  private static final Duration SHORT = Duration.ofMillis(200);

  /** Socket buffers at both ends, with room to spare. */
  private static final long BUFFERED_AT_MOST = 48 << 20;

  private final Gate gate = new Gate();

  private static TestServer serve(Limits.Builder limits) {
    return serve(limits, SampleRoutes.builder());
  }

  private static TestServer serve(Limits.Builder limits, Router.Builder routes) {
    return TestServer.start(builder -> builder.limits(limits.build()).http(0, routes.build()));
  }

  @Test
  void aListenerCanHaveItsOwnSizeLimits() throws Exception {
    Limits tight =
        Limits.builder().maxRequestLineBytes(50).maxHeaderBytes(80).maxBodyBytes(3).build();
    ListenerOptions options = ListenerOptions.onPort(0).name("tight").limits(tight).build();
    String[] requests = {
      head("GET", "/plaintext?" + "q".repeat(50)),
      head("GET", "/plaintext", "X: " + "v".repeat(80)),
      head("POST", "/text", "Content-Length: 4") + "abcd"
    };
    int[] refusals = {414, 431, 413};
    Router routes = SampleRoutes.build();
    try (TestServer server =
        TestServer.start(builder -> builder.http(0, routes).http(options, routes))) {
      for (int i = 0; i < requests.length; i++) {
        assertThat(server.connect("http").send(requests[i]).reply().status()).isEqualTo(200);
        assertThat(server.connect("tight").send(requests[i]).reply().status())
            .isEqualTo(refusals[i]);
      }
    }
  }

  @Test
  void bodiesHeldWholeShareOneBoundAcrossListeners() throws Exception {
    Router routes =
        SampleRoutes.builder()
            .post(
                "/hold",
                request -> {
                  byte[] body = request.body().bytes();
                  gate.park();
                  return Response.text("" + body.length);
                })
            .build();
    String rest = "Content-Length: 60000";
    try (TestServer server =
        TestServer.start(
            builder -> builder.maxTotalBodyBytes(100_000).http(0, routes).http(0, routes))) {
      RawClient holder =
          server.connect("http").send(head("POST", "/hold", rest)).send(new byte[60_000]);
      gate.awaitArrivals(1);
      RawClient other =
          server.connect("http-2").send(head("POST", "/text", rest)).send(new byte[60_000]);
      assertThat(other.reply().status()).isEqualTo(503);
      gate.open();
      assertThat(holder.reply()).hasToString("200 60000");
    }
  }

  @Test
  void headersThatTrickleGet408ButAnIdleConnectionDoesNot() throws Exception {
    try (TestServer server = serve(Limits.builder().headerTimeout(SHORT))) {
      RawClient idle = server.connect().send("\r\n");
      RawClient trickler = server.connect().send("GET /plaintext HTTP/1.1\r\nX: ");
      eventually().until(() -> trickler.send("x").input().available() > 0);
      assertThat(trickler.reply().status()).isEqualTo(408);
      trickler.assertClosed();
      assertThat(idle.get("/plaintext").reply()).hasToString(HELLO);
    }
  }

  @Test
  void anIdleConnectionIsClosedButOneWithASlowHandlerIsNot() throws Exception {
    try (TestServer server = serve(Limits.builder().idleTimeout(Duration.ofMillis(300)))) {
      RawClient busy = server.connect().get("/sleep/500");
      server.connect().assertClosed();
      assertThat(busy.reply()).hasToString("200 slept");
      busy.assertClosed();
    }
  }

  @Test
  void aBodyThatStopsIsDropped() throws Exception {
    try (LogCapture log = new LogCapture();
        TestServer server = serve(Limits.builder().idleTimeout(SHORT))) {
      server.connect().send(head("POST", "/length", "Content-Length: 10") + "abc").assertDropped();
      eventually().until(() -> server.stacksInUse() == 0);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void anUnreadBodyThatNeverEndsDoesNotKeepItsConnection() throws Exception {
    try (TestServer server = serve(Limits.builder().headerTimeout(SHORT))) {
      RawClient sized = server.connect().send(head("POST", "/ignore", "Content-Length: 10"));
      RawClient chunked =
          server.connect().send(head("POST", "/ignore", "Transfer-Encoding: chunked"));
      for (RawClient client : new RawClient[] {sized, chunked}) {
        assertThat(client.reply()).hasToString("200 ignored");
        client.assertClosed();
      }
    }
  }

  @Test
  void aSlowHandlerIsNotHeldAgainstItsClient() throws Exception {
    Router.Builder routes =
        Router.builder()
            .post(
                "/slow",
                request -> {
                  Coroutines.sleep(SHORT.multipliedBy(2));
                  gate.park();
                  return Response.text(request.body().text());
                });
    try (TestServer server = serve(Limits.builder().minBodyRate(1 << 20, SHORT), routes)) {
      RawClient client = server.connect().send(head("POST", "/slow", "Content-Length: 2") + "h");
      gate.awaitArrivals(1);
      client.send("i");
      gate.open();
      assertThat(client.reply()).hasToString("200 hi");
    }
  }

  @Test
  void aClientThatTakesNoResponseOrTakesItTooSlowlyIsReset() throws Exception {
    Limits.Builder[] limits = {
      Limits.builder().idleTimeout(SHORT),
      Limits.builder().idleTimeout(SHORT),
      Limits.builder().minBodyRate(1L << 40, SHORT)
    };
    String[] targets = {"/whole/16000000", "/bytes/2000000000", "/bytes/2000000000"};
    for (int i = 0; i < targets.length; i++) {
      try (TestServer server = serve(limits[i])) {
        RawClient client = server.connect().get(targets[i]);
        assertThat(client.replyHead().status()).isEqualTo(200);
        eventually()
            .until(() -> server.server().stats().connections() == 0 && server.stacksInUse() == 0);
        assertThatThrownBy(client::readToEnd).isInstanceOf(SocketException.class);
      }
    }
  }

  @Test
  void writersParkWhenTwentyClientsNeverRead() throws Exception {
    AtomicLong written = new AtomicLong();
    Router routes =
        SampleRoutes.builder()
            .get(
                "/endless",
                request ->
                    Response.stream(
                        BINARY,
                        2_000_000_000L,
                        out -> {
                          for (byte[] block = new byte[10_000]; ; written.addAndGet(block.length)) {
                            out.write(block);
                          }
                        }))
            .build();
    try (TestServer server = TestServer.http(routes)) {
      for (int i = 0; i < 20; i++) {
        assertThat(server.connect().get("/endless").replyHead().status()).isEqualTo(200);
      }
      assertThat(Plateau.of(written::get)).isLessThan(20 * (8 << 20));
      assertThat(server.stacksInUse()).isEqualTo(20);
      assertThat(server.get("/plaintext")).hasToString(HELLO);
    }
  }

  @Test
  void readingFromTheSocketPausesWhileTheHandlerDoesNotRead() throws Exception {
    long size = 128 << 20;
    Router routes =
        Router.builder()
            .post(
                "/late",
                request -> {
                  gate.park();
                  return Response.text(
                      "" + request.body().stream().transferTo(OutputStream.nullOutputStream()));
                })
            .build();
    try (TestServer server = TestServer.http(routes)) {
      RawClient client = server.connect().send(head("POST", "/late", "Content-Length: " + size));
      AtomicLong sent = new AtomicLong();
      Background sender = Background.run(() -> repeat(client, new byte[1 << 16], size, sent));
      assertThat(Plateau.of(sent::get)).isLessThan(BUFFERED_AT_MOST);
      gate.open();
      assertThat(client.reply()).hasToString("200 " + size);
      sender.join();
    }
  }

  @Test
  void pipeliningWithoutReadingIsBounded() throws Exception {
    byte[] request =
        head("GET", "/whole/20000", "Padding: " + "x".repeat(4_000))
            .getBytes(StandardCharsets.US_ASCII);
    try (TestServer server = TestServer.http(SampleRoutes.build())) {
      RawClient client = server.connect();
      AtomicLong sent = new AtomicLong();
      Background sender = Background.run(() -> repeat(client, request, Long.MAX_VALUE, sent));
      assertThat(Plateau.of(sent::get)).isLessThan(BUFFERED_AT_MOST);
      long served = Plateau.of(() -> server.server().stats().requests());
      assertThat(served * 20_000).isLessThan(BUFFERED_AT_MOST);
      assertThat(server.stacksInUse()).isZero();

      for (long i = 0; i < served + 50; i++) {
        assertThat(client.reply().body()).hasSize(20_000);
      }
      client.reset();
      assertThatThrownBy(sender::join).hasCauseInstanceOf(SocketException.class);
    }
  }

  private static void repeat(RawClient client, byte[] bytes, long total, AtomicLong sent)
      throws IOException {
    while (sent.get() < total) {
      client.send(bytes);
      sent.addAndGet(bytes.length);
    }
  }
}
