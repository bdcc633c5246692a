package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.FrameClient;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.Plateau;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** HTTP/2 frame by frame, by prior knowledge. */
class Http2Test {
  private static final int WINDOW = 65_535;

  private final Gate gate = new Gate();
  private final AtomicInteger cancellations = new AtomicInteger();
  private final AtomicLong written = new AtomicLong();
  private final Router routes =
      SampleRoutes.builder()
          .get("/park", request -> park())
          .post(
              "/park",
              request -> {
                gate.park();
                return Response.text("" + request.body().bytes().length);
              })
          .get(
              "/stubborn",
              request -> {
                Coroutines.shielded(this::park);
                return Response.text("late");
              })
          .get(
              "/endless",
              request ->
                  Response.stream(
                      SampleRoutes.BINARY,
                      out -> {
                        for (byte[] piece = new byte[1024]; ; written.addAndGet(piece.length)) {
                          out.write(piece);
                        }
                      }))
          .get(
              "/breaks",
              request ->
                  Response.stream(
                      SampleRoutes.BINARY,
                      out -> {
                        out.write('x');
                        out.flush();
                        throw new IllegalStateException("broken on purpose");
                      }))
          .get(
              "/headers",
              request ->
                  Response.text(request.protocol())
                      .withHeader("X-Long", "é".repeat(40_000))
                      .withHeader("Keep-Alive", "timeout=5")
                      .withHeader("Connection", "close"))
          .build();

  private Response park() {
    try {
      gate.park();
      return Response.text("done");
    } catch (CancelledException e) {
      cancellations.incrementAndGet();
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  private TestServer serve(Limits.Builder limits) {
    return TestServer.start(builder -> builder.limits(limits.build()).http(0, routes));
  }

  @Test
  void streamsRunSideBySideAndAreCounted() throws Exception {
    try (TestServer server = TestServer.http(routes)) {
      FrameClient client = new FrameClient(server.connect()).get(1, "/park").get(3, "/plaintext");
      assertThat(client.next()).isEqualTo("3 HEADERS 200");
      assertThat(client.lastHeaders().getInt("content-length")).isEqualTo(13);
      assertThat(client.next()).isEqualTo("3 DATA Hello, World! END");
      gate.open();
      assertThat(client.outcome()).isEqualTo("1 DATA done END");
      assertThat(server.server().stats().requests()).isEqualTo(2);
    }
  }

  @Test
  void tellsThePrefaceFromARequestHoweverItIsSplit() throws Exception {
    try (TestServer server = TestServer.http(routes)) {
      RawClient second = server.connect().send("PR");
      RawClient first = server.connect().send("P");
      server.get("/plaintext"); // By now the server has read both.
      first.send("OST /ignore HTTP/1.1\r\nHost: a\r\n\r\n");
      assertThat(first.reply()).hasToString("200 ignored");
      FrameClient client = new FrameClient(second, FrameClient.PREFACE.substring(2));
      assertThat(client.get(1, "/status/204").next()).isEqualTo("1 HEADERS 204 END");
    }
  }

  @Test
  void aListenerCanKeepToHttp1() throws Exception {
    ListenerOptions options = ListenerOptions.onPort(0).http2(false).build();
    try (TestServer server = TestServer.start(builder -> builder.http(options, routes))) {
      assertThat(server.connect().send(FrameClient.PREFACE).reply().status()).isEqualTo(505);
    }
  }

  @Test
  void handlersSeeAndGiveWhatTheyWouldInHttp1() throws Exception {
    try (TestServer server = TestServer.http(routes)) {
      FrameClient client = new FrameClient(server.connect());
      assertThat(client.get(1, "/header/Host").outcome()).isEqualTo("1 DATA test END");
      assertThat(client.get(3, "/header/cookie", "cookie", "a=1", "cookie", "b=2").outcome())
          .isEqualTo("3 DATA a=1; b=2 END");
      client.headers(5, FrameClient.request("HEAD", "/plaintext"), true);
      assertThat(client.next()).isEqualTo("5 HEADERS 200 END");
      assertThat(client.post(7, "/text", "expect", "100-continue").next())
          .isEqualTo("7 HEADERS 100");
      client.data(7, "body", false).headers(7, new DefaultHttp2Headers().add("trailer", "x"), true);
      assertThat(client.outcome()).isEqualTo("7 DATA body END");

      assertThat(client.get(9, "/headers").next()).isEqualTo("9 HEADERS 200");
      assertThat(client.lastHeaders().get("x-long")).hasToString("é".repeat(40_000));
      assertThat(List.of(client.next(), client.next(), client.next(), client.next()))
          .containsExactly(
              "GOAWAY 2147483647 NO_ERROR", "9 DATA HTTP/2.0 END", "GOAWAY 9 NO_ERROR", "CLOSED");
    }
  }

  @Test
  void aBadRequestCostsOnlyItsStream() throws Exception {
    try (TestServer server =
        serve(Limits.builder().maxRequestLineBytes(99).maxHeaderBytes(999).maxBodyBytes(3))) {
      FrameClient client = new FrameClient(server.connect());
      assertThat(status(client.get(1, "/" + "a".repeat(100)))).isEqualTo(414);
      assertThat(status(client.get(3, "/", "big", "a".repeat(1000)))).isEqualTo(431);
      assertThat(status(client.get(5, "/a b"))).isEqualTo(400);
      assertThat(status(client.get(7, "/", "host", "other"))).isEqualTo(400);
      assertThat(status(client.get(9, "/", "expect", "much"))).isEqualTo(417);
      assertThat(status(client.post(11, "/text").data(11, "four", true))).isEqualTo(413);
      assertThat(client.get(13, "/", "x", "a\r\nb").next()).isEqualTo("13 RST PROTOCOL_ERROR");
      assertThat(client.get(15, "/", "a b", "c").next()).isEqualTo("15 RST PROTOCOL_ERROR");
      assertThat(client.post(17, "/text", "content-length", "2").data(17, "a", true).next())
          .isEqualTo("17 RST PROTOCOL_ERROR");
      assertThat(client.get(19, "/park").get(19, "/park").next()).isEqualTo("19 RST STREAM_CLOSED");
      assertThat(status(client.get(21, "/plaintext"))).isEqualTo(200);
    }
  }

  @Test
  void aResetOrALostConnectionCancelsTheHandler() throws Exception {
    try (LogCapture log = new LogCapture();
        TestServer server = TestServer.http(routes)) {
      RawClient socket = server.connect();
      FrameClient client = new FrameClient(socket).get(1, "/park").get(3, "/park");
      gate.awaitArrivals(2);
      client.reset(1).sync();
      eventually().until(() -> cancellations.get() == 1);
      socket.close();
      eventually().until(() -> cancellations.get() == 2 && server.stacksInUse() == 0);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void aFailureAfterTheHeadResetsTheStream() throws Exception {
    try (LogCapture log = new LogCapture();
        TestServer server = TestServer.http(routes)) {
      FrameClient client = new FrameClient(server.connect());
      assertThat(client.get(1, "/breaks").outcome()).isEqualTo("1 RST INTERNAL_ERROR");
      assertThat(status(client.get(3, "/plaintext"))).isEqualTo(200);
      eventually().until(() -> log.errors().size() == 1);
    }
  }

  @Test
  void aWriterParksAtTheEndOfItsWindowWhileOthersGoOn() throws Exception {
    try (TestServer server = TestServer.http(routes)) {
      FrameClient client = new FrameClient(server.connect()).initialWindow(1000).get(1, "/endless");
      assertThat(Plateau.of(written::get)).isLessThan(100_000);
      eventually().until(() -> client.sync().received() >= 1000);
      assertThat(client.received()).isEqualTo(1000);
      assertThat(client.get(3, "/plaintext").outcome()).isEqualTo("3 DATA Hello, World! END");

      client.grant(1, 1 << 20);
      eventually().until(() -> client.sync().received() >= WINDOW);
      assertThat(client.received()).as("the connection's window").isEqualTo(WINDOW);
    }
  }

  @Test
  void theWindowComesBackOnlyAsTheHandlerReads() throws Exception {
    try (TestServer server = TestServer.http(routes)) {
      FrameClient client = new FrameClient(server.connect()).post(1, "/park");
      int sent = 0;
      for (int room; (room = WINDOW + client.sync().granted(1) - sent) > 0; sent += room) {
        client.data(1, "x".repeat(room), false);
        assertThat(sent).isLessThan(2 * WINDOW);
      }
      assertThat(client.post(3, "/text").data(3, "other", true).outcome())
          .isEqualTo("3 DATA other END");

      int granted = client.granted(1);
      gate.open();
      eventually().until(() -> client.sync().granted(1) > granted);
      assertThat(client.data(1, "", true).outcome()).isEqualTo("1 DATA " + sent + " END");
    }
  }

  @Test
  void anUnreadBodyIsSkippedUpToTheLimit() throws Exception {
    try (TestServer server = serve(Limits.builder().maxDrainBytes(10))) {
      FrameClient client = new FrameClient(server.connect());
      assertThat(client.post(1, "/ignore").outcome()).isEqualTo("1 DATA ignored END");
      assertThat(client.data(1, "short", true).post(3, "/ignore").outcome())
          .isEqualTo("3 DATA ignored END");
      assertThat(client.data(3, "rather too long", false).next()).isEqualTo("3 RST NO_ERROR");
      assertThat(status(client.data(3, "on its way", false).get(5, "/plaintext"))).isEqualTo(200);
    }
  }

  @Test
  void aResetStreamCountsUntilItsHandlerHasEnded() throws Exception {
    try (TestServer server = serve(Limits.builder().maxHttp2Streams(2))) {
      FrameClient client =
          new FrameClient(server.connect()).get(1, "/stubborn").get(3, "/stubborn");
      gate.awaitArrivals(2);
      assertThat(client.get(5, "/plaintext").next()).isEqualTo("5 RST REFUSED_STREAM");
      client.reset(1).reset(3).get(7, "/plaintext").sync();
      assertThat(server.server().stats().requests()).isEqualTo(2);
      gate.open();
      assertThat(client.outcome()).isEqualTo("7 DATA Hello, World! END");
    }
  }

  @Test
  void tooManyResetsEndTheConnection() throws Exception {
    try (TestServer server = serve(Limits.builder().maxHttp2Resets(3))) {
      FrameClient client = new FrameClient(server.connect());
      client.get(1, "/park").reset(1).get(3, "/park").reset(3);
      assertThat(client.get(5, "/park").data(5, "late", true).next())
          .isEqualTo("5 RST STREAM_CLOSED");
      assertThat(client.get(7, "/park").reset(7).next()).isEqualTo("GOAWAY 7 ENHANCE_YOUR_CALM");
      assertThat(client.next()).isEqualTo("CLOSED");
    }
  }

  @Test
  void aStreamWithoutAStackGets503() throws Exception {
    ListenerOptions options = ListenerOptions.onPort(0).maxStacks(1).build();
    try (TestServer server = TestServer.start(builder -> builder.http(options, routes))) {
      FrameClient client = new FrameClient(server.connect()).get(1, "/park");
      assertThat(status(client.get(3, "/plaintext"))).isEqualTo(503);
      assertThat(server.server().stats().refusals()).isEqualTo(1);
    }
  }

  @Test
  void stalledStreamsAndConnectionsTimeOut() throws Exception {
    Duration brief = Duration.ofMillis(400);
    try (TestServer server = serve(Limits.builder().idleTimeout(brief).headerTimeout(brief))) {
      RawClient socket = server.connect();
      FrameClient halfAHead = new FrameClient(socket);
      socket.send(new byte[] {0, 0, 0, 1, 0, 0, 0, 0, 1}); // HEADERS that are to be continued.
      FrameClient upload = new FrameClient(server.connect()).post(1, "/text");
      FrameClient download = new FrameClient(server.connect()).get(1, "/endless");

      assertThat(halfAHead.next()).startsWith("GOAWAY 0");
      assertThat(upload.next()).isEqualTo("1 RST CANCEL");
      assertThat(download.outcome()).isEqualTo("1 RST CANCEL");
      assertThat(upload.next()).isEqualTo("GOAWAY 1 NO_ERROR");
      assertThat(upload.next()).isEqualTo("CLOSED");
      eventually().until(() -> server.stacksInUse() == 0);
    }
  }

  @Test
  void aBodyBelowTheMinimumRateCostsItsStreamButASlowHandlerDoesNot() throws Exception {
    try (TestServer server = serve(Limits.builder().minBodyRate(1 << 20, Duration.ofMillis(40)))) {
      FrameClient client = new FrameClient(server.connect()).initialWindow(100).get(1, "/park");
      assertThat(client.post(3, "/text").data(3, "a", false).next()).isEqualTo("3 RST CANCEL");
      assertThat(client.get(5, "/whole/1000").outcome()).isEqualTo("5 RST CANCEL");
      assertThat(client.get(7, "/endless").outcome()).isEqualTo("7 RST CANCEL");
      gate.open();
      assertThat(client.outcome()).isEqualTo("1 DATA done END");
      eventually().until(() -> server.stacksInUse() == 0);
    }
  }

  @Test
  void aRequestThatCrossesTheFirstGoAwayIsServed() throws Exception {
    try (TestServer server = TestServer.http(routes)) {
      FrameClient client = new FrameClient(server.connect()).get(1, "/headers");
      // The client answers the ping behind the GOAWAY only when it reads that far.
      assertThat(client.next()).isEqualTo("1 HEADERS 200");
      assertThat(client.next()).isEqualTo("GOAWAY 2147483647 NO_ERROR");
      client.get(3, "/park");
      assertThat(client.next()).isEqualTo("1 DATA HTTP/2.0 END");
      assertThat(client.next()).isEqualTo("GOAWAY 3 NO_ERROR");
      gate.open();
      assertThat(client.outcome()).isEqualTo("3 DATA done END");
      assertThat(client.next()).isEqualTo("CLOSED");
    }
  }

  @Test
  void shutdownSendsGoAwayAndLetsStreamsFinish() throws Exception {
    try (TestServer server =
        TestServer.start(builder -> builder.gracePeriod(Duration.ofSeconds(30)).http(0, routes))) {
      FrameClient client = new FrameClient(server.connect()).get(1, "/park");
      gate.awaitArrivals(1);
      Background closing = Background.run(server.server()::close);
      assertThat(client.next()).isEqualTo("GOAWAY 2147483647 NO_ERROR");
      assertThat(client.next()).isEqualTo("GOAWAY 1 NO_ERROR");
      assertThat(client.get(3, "/plaintext").next()).isEqualTo("3 RST REFUSED_STREAM");
      gate.open();
      assertThat(client.outcome()).isEqualTo("1 DATA done END");
      assertThat(client.next()).isEqualTo("CLOSED");
      closing.join();
    }
  }

  private static int status(FrameClient client) throws IOException {
    assertThat(client.outcome()).endsWith(" END");
    return Integer.parseInt(client.lastHeaders().status().toString());
  }
}
