package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static dev.heddle.server.testing.RawClient.head;
import static dev.heddle.server.testing.SampleRoutes.BINARY;
import static dev.heddle.server.testing.SampleRoutes.HELLO;
import static dev.heddle.server.testing.SampleRoutes.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.server.http.BodyWriter;
import dev.heddle.server.http.Handler;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.StaticFiles;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.Plateau;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.Reply;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import io.netty.channel.epoll.Epoll;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.SocketException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How a handler and its HTTP/1.1 connection behave toward each other. */
class HttpExchangeTest {
  private final Gate gate = new Gate();

  /** The sample routes, and this handler at /it. */
  private static TestServer serve(Handler handler) {
    return TestServer.http(SampleRoutes.builder().get("/it", handler).post("/it", handler).build());
  }

  private static TestServer serveSamples() {
    return TestServer.http(SampleRoutes.build());
  }

  private static String chunked(int bytes) {
    return ("3e8\r\n" + "x".repeat(1000) + "\r\n").repeat(bytes / 1000) + "0\r\n\r\n";
  }

  @Test
  void aHandlerThatParksFirstStillGetsTheWholeBody() throws Exception {
    byte[] body = pattern(100_000);
    Handler late =
        request -> {
          gate.park();
          return Response.bytes(BINARY, request.body().bytes());
        };
    try (TestServer server = serve(late)) {
      RawClient client =
          server.connect().send(head("POST", "/it", "Content-Length: 100000")).send(body);
      gate.awaitArrivals(1);
      gate.open();
      assertThat(client.reply().body()).isEqualTo(body);
    }
  }

  @Test
  void aHalfCloseDoesNotCancelAndEveryPipelinedRequestIsAnsweredInOrder() throws Exception {
    try (TestServer server = serveSamples()) {
      RawClient client = server.connect();
      client.send(
          head("GET", "/sleep/100") + head("GET", "/status/202") + head("GET", "/status/201"));
      client.shutdownOutput();
      assertThat(client.reply()).hasToString("200 slept");
      assertThat(client.reply().status()).isEqualTo(202);
      assertThat(client.reply().status()).isEqualTo(201);
      client.assertClosed();
    }
  }

  @Test
  void aSlowClientThatHasHalfClosedGetsALargeResponse() throws Exception {
    Handler late =
        request -> {
          gate.park();
          return Response.bytes(BINARY, pattern(12_000_000));
        };
    try (TestServer server = serve(late)) {
      RawClient client = server.connect().get("/it").shutdownOutput();
      gate.awaitArrivals(1);
      assertThat(server.get("/sleep/1")).hasToString("200 slept");
      gate.open();
      Plateau.of(client.input()::available);
      assertThat(Arrays.mismatch(client.reply().body(), pattern(12_000_000))).isEqualTo(-1);
    }
  }

  @ParameterizedTest(name = "after a half-close: {0}")
  @ValueSource(booleans = {false, true})
  void aResetCancelsTheHandlerQuietly(boolean halfClosed) throws Exception {
    assumeTrue(!halfClosed || Epoll.isAvailable(), "NIO cannot watch for errors alone");
    CompletableFuture<Throwable> thrown = new CompletableFuture<>();
    Handler waiting =
        request -> {
          thrown.complete(catchThrowable(gate::park));
          Coroutines.checkCancelled();
          return Response.text("unreached");
        };
    try (LogCapture log = new LogCapture();
        TestServer server = serve(waiting)) {
      RawClient client = server.connect().get("/it");
      gate.awaitArrivals(1);
      if (halfClosed) {
        client.shutdownOutput();
        assertThat(server.get("/sleep/10")).hasToString("200 slept");
        assertThat(thrown).isNotDone();
      }
      client.reset();
      assertThat(thrown.get()).isInstanceOf(CancelledException.class);
      eventually().until(() -> server.stacksInUse() == 0);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void aFailedWriteCancelsAStreamWhoseClientClosedInGoodOrder() throws Exception {
    Handler ticker =
        request ->
            Response.stream(
                BINARY,
                out -> {
                  while (true) {
                    out.write('.');
                    Coroutines.sleep(Duration.ofMillis(5));
                  }
                });
    try (LogCapture log = new LogCapture();
        TestServer server = serve(ticker)) {
      RawClient client = server.connect().get("/it").shutdownOutput();
      client.replyHead();
      assertThat(client.readChunk()).contains('.');
      client.close();
      eventually().until(() -> server.stacksInUse() == 0);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void continueIsSentAtTheFirstReadAndNotBefore() throws Exception {
    Handler late =
        request -> {
          gate.park();
          return Response.text(request.body().text());
        };
    try (TestServer server = serve(late)) {
      RawClient client =
          server.connect().send(head("POST", "/it", "Expect: 100-Continue", "Content-Length: 2"));
      gate.awaitArrivals(1);
      assertThat(server.get("/plaintext")).hasToString(HELLO);
      assertThat(client.input().available()).isZero();
      gate.open();
      assertThat(client.reply().status()).isEqualTo(100);
      assertThat(client.send("hi").reply()).hasToString("200 hi");

      client.send(head("POST", "/echo", "Expect: 100-continue", "Content-Length: 2"));
      assertThat(client.reply().status()).isEqualTo(100);
      assertThat(client.send("ho").reply()).hasToString("200 ho");
    }
  }

  @Test
  void aHandlerThatDoesNotReadSendsNoContinue() throws Exception {
    try (TestServer server = serveSamples()) {
      RawClient client =
          server
              .connect()
              .send(head("POST", "/ignore", "Expect: 100-continue", "Content-Length: 2"));
      Reply reply = client.reply();
      assertThat(reply).hasToString("200 ignored");
      assertThat(reply.header("Connection")).isEqualTo("close");
      client.assertClosed();
    }
  }

  @Test
  void aSmallUnreadBodyIsSkippedWheneverItComes() throws Exception {
    String post = head("POST", "/ignore", "Content-Length: 20000");
    try (TestServer server = serveSamples()) {
      RawClient client = server.connect();
      assertThat(client.send(post + "x".repeat(20_000)).reply()).hasToString("200 ignored");
      assertThat(client.send(post).reply()).hasToString("200 ignored");
      client.send("x".repeat(20_000));
      client.send(head("POST", "/ignore", "Transfer-Encoding: chunked") + chunked(200_000));
      assertThat(client.reply()).hasToString("200 ignored");
      assertThat(client.get("/plaintext").reply()).hasToString(HELLO);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void pastTheDrainLimitTheResponseAnnouncesACloseAndStillArrives(boolean inChunks)
      throws Exception {
    int size = 10_000_000;
    String request =
        inChunks
            ? head("POST", "/ignore", "Transfer-Encoding: chunked") + chunked(size)
            : head("POST", "/ignore", "Content-Length: " + size) + "x".repeat(size);
    try (TestServer server = serveSamples()) {
      RawClient client = server.connect().send(request);
      Reply reply = client.reply();
      assertThat(reply).hasToString("200 ignored");
      assertThat(reply.header("Connection")).isEqualTo("close");
      client.assertClosed();
    }
  }

  @Test
  void aReadAfterTheResponseCannotSeeTheNextRequest() throws Exception {
    CompletableFuture<InputStream> kept = new CompletableFuture<>();
    Handler keeper =
        request -> {
          kept.complete(request.body().stream());
          return Response.of(204);
        };
    try (TestServer server = serve(keeper)) {
      RawClient client = server.connect().send(head("POST", "/it", "Content-Length: 3") + "abc");
      assertThat(client.reply().status()).isEqualTo(204);
      client.send(head("POST", "/text", "Content-Length: 4") + "ne");
      assertThatThrownBy(kept.get()::read).isInstanceOf(IOException.class);
      assertThat(client.send("xt").reply()).hasToString("200 next");
    }
  }

  @Test
  void aHandlerCanAskForTheConnectionToClose() throws Exception {
    try (TestServer server =
        serve(request -> Response.text("bye").withHeader("connection", "Close"))) {
      RawClient client = server.connect().get("/it").get("/plaintext");
      assertThat(client.reply().header("Connection")).isEqualTo("close");
      client.assertClosed();
    }
  }

  @Test
  void largeBodiesPassInBothDirectionsAtOnce() throws Exception {
    byte[] body = pattern(10 << 20);
    try (TestServer server = serveSamples()) {
      RawClient client = server.connect();
      Background sender =
          Background.run(
              () ->
                  client
                      .send(head("POST", "/echo", "Content-Length: " + body.length))
                      .send(body)
                      .get("/whole/3000000"));
      assertThat(Arrays.mismatch(client.reply().body(), body)).isEqualTo(-1);
      assertThat(Arrays.mismatch(client.reply().body(), pattern(3_000_000))).isEqualTo(-1);
      sender.join();
    }
  }

  @Test
  void theJdkClientWorks() throws Exception {
    try (TestServer server = serveSamples()) {
      HttpRequest request =
          HttpRequest.newBuilder(server.uri("/echo"))
              .expectContinue(true)
              .POST(HttpRequest.BodyPublishers.ofString("hi"))
              .build();
      for (int i = 0; i < 2; i++) {
        assertThat(TestServer.JDK_CLIENT.send(request, HttpResponse.BodyHandlers.ofString()).body())
            .isEqualTo("hi");
      }
      assertThat(server.server().stats().requests()).isEqualTo(2);
    }
  }

  @Test
  void aStreamThatFailsNeverLooksWhole() throws Exception {
    BodyWriter failing =
        out -> {
          out.write(new byte[10]);
          throw new IllegalStateException("broken");
        };
    Handler handler =
        request ->
            request.header("Sized").isPresent()
                ? Response.stream(BINARY, 20, failing)
                : Response.stream(BINARY, failing);
    try (LogCapture log = new LogCapture();
        TestServer server = serve(handler)) {
      assertThatThrownBy(server.connect().get("/it")::reply).isInstanceOf(EOFException.class);
      assertThatThrownBy(server.connect().send(head("GET", "/it", "Sized: yes"))::reply)
          .isInstanceOf(EOFException.class);
      // Without framing, only a reset can tell.
      assertThatThrownBy(server.connect().send("GET /it HTTP/1.0\r\n\r\n")::reply)
          .isInstanceOf(SocketException.class);
      eventually().untilAsserted(() -> assertThat(log.errors()).hasSize(3));
    }
  }

  @Test
  void filesAreSentBetweenOtherResponses(@TempDir Path folder) throws Exception {
    byte[] content = pattern(5_000_000);
    Path file = Files.write(folder.resolve("data.bin"), content);
    try (TestServer server = serve(request -> StaticFiles.file(request, file))) {
      RawClient client = server.connect();
      client.send(
          head("GET", "/it")
              + head("GET", "/it", "Range: bytes=100-200099")
              + head("GET", "/plaintext"));
      assertThat(Arrays.mismatch(client.reply().body(), content)).isEqualTo(-1);
      assertThat(client.reply().body()).isEqualTo(Arrays.copyOfRange(content, 100, 200_100));
      assertThat(client.reply()).hasToString(HELLO);
    }
  }

  @Test
  void aFileTransferEndsCleanlyIfItsClientGoesOrTheFileShrinks(@TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("sparse.bin");
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw");
        LogCapture log = new LogCapture();
        TestServer server = serve(request -> StaticFiles.file(request, file))) {
      sparse.setLength(1L << 30);
      RawClient leaving = server.connect().get("/it");
      leaving.read(100_000);
      leaving.reset();
      eventually().until(() -> server.stacksInUse() == 0);
      assertThat(log.errors()).isEmpty();

      RawClient staying = server.connect().get("/it");
      staying.read(100_000);
      sparse.setLength(0);
      assertThat(staying.input().readAllBytes().length).isLessThan(100 << 20);
      eventually().until(() -> server.stacksInUse() == 0);
    }
  }
}
