package dev.heddle.server.websocket;

import static dev.heddle.server.testing.Eventually.eventually;
import static dev.heddle.server.websocket.RawSocket.BINARY;
import static dev.heddle.server.websocket.RawSocket.CLOSE;
import static dev.heddle.server.websocket.RawSocket.FIN;
import static dev.heddle.server.websocket.RawSocket.MORE;
import static dev.heddle.server.websocket.RawSocket.PING;
import static dev.heddle.server.websocket.RawSocket.PONG;
import static dev.heddle.server.websocket.RawSocket.TEXT;
import static dev.heddle.server.websocket.RawSocket.frame;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.DeadlineException;
import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.TaskGroup;
import dev.heddle.server.Limits;
import dev.heddle.server.ListenerOptions;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.Certificates;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.Plateau;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WebSocketTest {
  private static final WebSocketOptions DEFAULT = WebSocketOptions.DEFAULT;

  /** Makes the sweep frequent, and shows that HTTP's timeouts leave a WebSocket alone. */
  private static final Limits QUICK =
      Limits.builder().minBodyRate(256, Duration.ofMillis(40)).build();

  private final BlockingQueue<Object> seen = new LinkedBlockingQueue<>();

  static void echo(WebSocket socket) throws IOException {
    for (Message message; (message = socket.receive()) != null; ) {
      socket.send(message);
    }
  }

  static TestServer serve(WebSocketHandler handler) {
    return serve(DEFAULT, handler);
  }

  private static TestServer serve(WebSocketOptions options, WebSocketHandler handler) {
    return TestServer.start(server -> server.limits(QUICK).http(0, route(options, handler)));
  }

  private static Router route(WebSocketOptions options, WebSocketHandler handler) {
    return Router.builder().get("/", StackClass.IO, WebSocket.upgrade(options, handler)).build();
  }

  /** Echoes, and notes how the socket ended: by its status, or by the exception. */
  private void echoAndReport(WebSocket socket) throws IOException {
    try {
      echo(socket);
      seen.add(socket.closeStatus().orElseThrow());
    } catch (WebSocketException e) {
      seen.add("threw " + e.status().code());
      throw e;
    }
  }

  private Object next() throws InterruptedException {
    return seen.poll(30, SECONDS);
  }

  private static void talkThroughJdkClient(HttpClient client, URI uri) throws Exception {
    BlockingQueue<Object> heard = new LinkedBlockingQueue<>();
    StringBuilder parts = new StringBuilder();
    java.net.http.WebSocket.Listener listener =
        new java.net.http.WebSocket.Listener() {
          @Override
          public CompletionStage<?> onText(
              java.net.http.WebSocket socket, CharSequence part, boolean last) {
            parts.append(part);
            if (last) {
              heard.add(parts.toString());
              parts.setLength(0);
            }
            socket.request(1);
            return CompletableFuture.completedFuture(true);
          }

          @Override
          public CompletionStage<?> onClose(java.net.http.WebSocket socket, int code, String why) {
            heard.add(code);
            return CompletableFuture.completedFuture(true);
          }
        };
    java.net.http.WebSocket socket = client.newWebSocketBuilder().buildAsync(uri, listener).get();
    for (String text : new String[] {"", "héllo 🧵", "é🧵".repeat(50_000)}) {
      socket.sendText(text, true).get();
      assertThat(heard.poll(30, SECONDS)).isEqualTo(text);
    }
    socket.sendClose(4001, "done").get();
    assertThat(heard.poll(30, SECONDS)).isEqualTo(4001);
    socket.abort();
  }

  @Test
  void theJdkClientTalksAndCloses() throws Exception {
    try (TestServer server = serve(this::echoAndReport)) {
      talkThroughJdkClient(TestServer.JDK_CLIENT, URI.create("ws://127.0.0.1:" + server.port()));
      assertThat(next()).isEqualTo(new CloseStatus(4001, "done"));
    }
  }

  @Test
  void worksOverTls(@TempDir Path directory) throws Exception {
    Certificates certificates = new Certificates(directory);
    ListenerOptions tls = ListenerOptions.onPort(0).tls(certificates.tls("server").build()).build();
    // Before the server, whose leak check would count the client's descriptors.
    HttpClient client = HttpClient.newBuilder().sslContext(certificates.context("client")).build();
    try (TestServer server =
        TestServer.start(s -> s.http(tls, route(DEFAULT, this::echoAndReport)))) {
      talkThroughJdkClient(client, URI.create("wss://127.0.0.1:" + server.port()));
      assertThat(next()).isEqualTo(new CloseStatus(4001, "done"));
    }
  }

  @Test
  void messagesOfEverySizeUpToTheLimitComeBack() throws Exception {
    try (TestServer server = serve(WebSocketTest::echo)) {
      RawSocket socket = RawSocket.open(server);
      for (int size : new int[] {0, 1, 125, 126, 1025, 65_535, 65_536, 4 << 20}) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        RawSocket.Frame reply = socket.send(FIN | BINARY, bytes).read();
        assertThat(reply.opcode()).isEqualTo(BINARY);
        assertThat(Arrays.equals(reply.bytes(), bytes)).as("%d bytes", size).isTrue();
      }
    }
  }

  @Test
  void fragmentsMaySplitCharactersAndSurroundControlFrames() throws Exception {
    try (TestServer server = serve(WebSocketTest::echo)) {
      RawSocket socket = RawSocket.open(server).send(TEXT, "");
      for (byte each : "aé€🧵".getBytes(UTF_8)) {
        socket.send(MORE, new byte[] {each}).send(FIN | PONG, "").send(FIN | PING, "now");
        assertThat(socket.read(PONG)).isEqualTo("now");
      }
      for (byte each : frame(FIN | MORE, new byte[] {'!'})) {
        socket.client().send(new byte[] {each});
      }
      assertThat(socket.read(TEXT)).isEqualTo("aé€🧵!");
    }
  }

  @Test
  void brokenFramesCloseWithTheirCodeAfterEarlierAnswers() throws Exception {
    byte[] surrogate = {(byte) 0xed, (byte) 0xa0, (byte) 0x80};
    Map<byte[], Integer> cases =
        Map.of(
            new byte[] {(byte) (FIN | TEXT), 1, 'a'},
            1002,
            frame(FIN | 0x40 | TEXT, new byte[0]),
            1002,
            frame(FIN | 3, new byte[0]),
            1002,
            frame(FIN | MORE, new byte[0]),
            1002,
            frame(FIN | PING, new byte[126]),
            1002,
            frame(FIN | CLOSE, new byte[] {3, (byte) 0xed}),
            1002,
            RawSocket.header(FIN | BINARY, 1L << 40),
            1009,
            frame(FIN | TEXT, surrogate),
            1007,
            frame(FIN | TEXT, new byte[] {(byte) 0xc3}),
            1007,
            frame(TEXT, new byte[] {(byte) 0xff, 'a', 'b', 'c'}),
            1007);
    try (LogCapture log = new LogCapture();
        TestServer server = serve(this::echoAndReport)) {
      for (Map.Entry<byte[], Integer> each : cases.entrySet()) {
        RawSocket socket = RawSocket.open(server).send(FIN | TEXT, "before");
        socket.client().send(each.getKey());
        assertThat(socket.read(TEXT)).isEqualTo("before");
        assertThat(socket.readClose().code()).isEqualTo(each.getValue());
        socket.client().assertClosed();
        assertThat(next()).isEqualTo("threw " + each.getValue());
      }
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void messageOverTheLimitGets1009AndTheHandlerLearnsWhy() throws Exception {
    try (TestServer server = serve(DEFAULT.withMaxMessageBytes(1000), this::echoAndReport)) {
      RawSocket announced = RawSocket.open(server);
      announced.client().send(RawSocket.header(FIN | BINARY, 1001));
      RawSocket stillSending = RawSocket.open(server).send(FIN | BINARY, new byte[8 << 20]);
      RawSocket inPieces = RawSocket.open(server).send(TEXT, "a".repeat(1000)).send(MORE, "a");
      for (RawSocket socket : new RawSocket[] {announced, stillSending, inPieces}) {
        assertThat(socket.readClose())
            .isEqualTo(new CloseStatus(1009, "A message is over the limit of 1000 bytes"));
        socket.client().assertClosed();
        assertThat(next()).isEqualTo("threw 1009");
      }
    }
  }

  @Test
  void largeMessagesShareOneBoundOnMemory() throws Exception {
    Router router = route(DEFAULT, WebSocketTest::echo);
    try (TestServer server = TestServer.start(s -> s.maxTotalBodyBytes(1 << 20).http(0, router))) {
      byte[] piece = new byte[800 << 10];
      RawSocket first = RawSocket.open(server).send(BINARY, piece).send(FIN | PING, "");
      first.read(PONG);
      assertThat(RawSocket.open(server).send(BINARY, piece).readClose().code()).isEqualTo(1013);
      assertThat(first.send(FIN | MORE, "").read().bytes()).hasSize(piece.length);
      assertThat(RawSocket.open(server).send(FIN | BINARY, piece).read().opcode())
          .isEqualTo(BINARY);
    }
  }

  @Test
  void aMessageIsChargedFromItsFirstBytesUntilItIsReceivedOrLost() throws Exception {
    Gate gate = new Gate();
    WebSocketHandler lateEcho =
        socket -> {
          gate.park();
          echo(socket);
        };
    Router router = SampleRoutes.builder().get("/", WebSocket.upgrade(lateEcho)).build();
    try (TestServer server = TestServer.start(s -> s.maxTotalBodyBytes(300_000).http(0, router))) {
      RawSocket halfAFrame = RawSocket.open(server);
      halfAFrame.client().send(RawSocket.header(FIN | BINARY, 1 << 20)).send(new byte[500_000]);
      assertThat(halfAFrame.readClose().code()).isEqualTo(1013);
      assertThat(uploadStatus(server)).isEqualTo(200);

      RawSocket socket = RawSocket.open(server);
      beginLargeMessage(socket);
      assertThat(uploadStatus(server)).as("with half a message").isEqualTo(503);
      socket.send(FIN | MORE, "");
      assertThat(uploadStatus(server)).as("with a message that waits").isEqualTo(503);
      gate.open();
      assertThat(socket.read().opcode()).isEqualTo(BINARY);
      eventually().until(() -> uploadStatus(server) == 200);

      beginLargeMessage(socket);
      socket.client().reset();
      eventually().until(() -> uploadStatus(server) == 200);
    }
  }

  /** Leaves the server holding 256,000 bytes, of which it charges all but 128 KiB. */
  private static void beginLargeMessage(RawSocket socket) throws IOException {
    for (int i = 0; i < 8; i++) {
      socket.send(i == 0 ? BINARY : MORE, new byte[32_000]).send(FIN | PING, "").read(PONG);
    }
  }

  private static int uploadStatus(TestServer server) throws IOException {
    try (RawClient client = new RawClient(server.port())) {
      client.send(RawClient.head("POST", "/text", "Content-Length: 250000"));
      int status = client.send(new byte[250_000]).reply().status();
      if (status == 200) {
        client.get("/plaintext").reply(); // By now the upload has given its memory back.
      }
      return status;
    }
  }

  @Test
  void hundredSendersKeepTheirMessagesWholeAndInOrder() throws Exception {
    WebSocketHandler handler =
        socket ->
            TaskGroup.run(
                group -> {
                  for (int i = 0; i < 100; i++) {
                    int sender = i;
                    group.spawn(
                        () -> {
                          for (int number = 0; number < 20; number++) {
                            socket.send(numbered(sender, number));
                          }
                        });
                  }
                });
    try (TestServer server = TestServer.start(s -> s.loops(2).http(0, route(DEFAULT, handler)))) {
      RawSocket socket = RawSocket.open(server);
      int[] counts = new int[100];
      for (int i = 0; i < 100 * 20; i++) {
        String text = socket.read(TEXT);
        int sender = Integer.parseInt(text.substring(0, text.indexOf(':')));
        assertThat(text).isEqualTo(numbered(sender, counts[sender]++));
      }
      assertThat(socket.readClose().code()).isEqualTo(1000);
    }
  }

  private static String numbered(int sender, int number) {
    return (sender + ":" + number + " ").repeat(number == sender % 20 ? 15_000 : 1 + number);
  }

  @Test
  void bothDirectionsPushBack() throws Exception {
    AtomicInteger sent = new AtomicInteger();
    int total = 400;
    try (TestServer server = serve(WebSocketTest::echo)) {
      RawSocket socket = RawSocket.open(server);
      socket.client().socket().setSendBufferSize(64 << 10);
      socket.client().socket().setReceiveBufferSize(128 << 10);
      byte[] frame = frame(FIN | BINARY, new byte[60_000]);
      Background sender =
          Background.run(
              () -> {
                for (; sent.get() < total; sent.incrementAndGet()) {
                  socket.client().send(frame);
                }
              });
      assertThat(Plateau.of(sent::get)).isLessThan(total);
      for (int i = 0; i < total; i++) {
        assertThat(socket.read().bytes()).hasSize(60_000);
      }
      sender.join();
    }
  }

  @Test
  void cancelledSendSendsNothing() throws Exception {
    Message large = Message.ofBytes(new byte[100_000]);
    WebSocketHandler handler =
        socket -> {
          int count = 0;
          try {
            for (; ; count++) {
              Coroutines.withTimeout(Duration.ofMillis(100), () -> socket.send(large));
            }
          } catch (DeadlineException e) {
            seen.add(socket.trySend(large) ? count + 1 : count);
          }
          socket.send("end");
        };
    try (TestServer server = serve(handler)) {
      RawSocket socket = RawSocket.open(server);
      for (int left = (Integer) next(); left > 0; left--) {
        assertThat(socket.read().bytes()).hasSize(large.size());
      }
      assertThat(socket.read(TEXT)).isEqualTo("end");
    }
  }

  @Test
  void serversCloseWaitsForTheAnswerButNotForEver() throws Exception {
    WebSocketHandler handler =
        socket -> {
          socket.send("bye");
          socket.close(4000, "é".repeat(100));
          seen.add(socket.receive() == null);
        };
    try (TestServer server = serve(DEFAULT.withCloseTimeout(Duration.ofMillis(50)), handler)) {
      RawSocket socket = RawSocket.open(server);
      assertThat(socket.read(TEXT)).isEqualTo("bye");
      assertThat(socket.readClose()).isEqualTo(new CloseStatus(4000, "é".repeat(61)));
      socket.client().assertClosed();
      assertThat(next()).isEqualTo(true);
    }
  }

  @Test
  void failingHandlerCloses1011AndIsLoggedOnce() throws Exception {
    WebSocketHandler handler = socket -> socket.close(1006, "Not a code that can be sent");
    try (LogCapture log = new LogCapture();
        TestServer server = serve(handler)) {
      RawSocket socket = RawSocket.open(server);
      assertThat(socket.readClose()).isEqualTo(new CloseStatus(1011, ""));
      socket.sendClose(1011, "").client().assertClosed();
      eventually().until(log::errors, errors -> errors.size() == 1);
    }
  }

  @Test
  void handlerThatDoesNotReceiveStillAnswersPingsAndIsCancelledAtTheClose() throws Exception {
    WebSocketHandler handler =
        socket -> {
          try {
            new Gate().park();
          } catch (CancelledException e) {
            seen.add(socket.closeStatus().orElseThrow().code());
            throw e;
          }
        };
    try (LogCapture log = new LogCapture();
        TestServer server = serve(DEFAULT.withCloseTimeout(Duration.ofMillis(20)), handler)) {
      RawSocket socket = RawSocket.open(server);
      assertThat(socket.send(FIN | PING, "?").read(PONG)).isEqualTo("?");
      assertThat(socket.send(FIN | CLOSE, "").readClose().code()).isEqualTo(1005);
      socket.client().close();
      assertThat(next()).isEqualTo(1005);
      RawSocket.open(server).send(FIN | TEXT, "never received").client().reset();
      assertThat(next()).isEqualTo(1006);
      eventually().until(server::stacksInUse, count -> count == 0);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void slowHandlerGetsTheMessagesBeforeTheCloseAndMayTidyUp() throws Exception {
    WebSocketHandler handler =
        socket -> {
          StringBuilder all = new StringBuilder();
          for (Message message; (message = socket.receive()) != null; ) {
            Coroutines.sleep(Duration.ofMillis(10));
            all.append(message.text());
          }
          Coroutines.sleep(Duration.ofMillis(30));
          seen.add(all.toString());
        };
    try (TestServer server = serve(handler)) {
      RawSocket socket = RawSocket.open(server).send(FIN | TEXT, "a").send(FIN | TEXT, "b");
      socket.sendClose(1000, "").client().close();
      assertThat(next()).isEqualTo("ab");
    }
  }

  @Test
  void peerThatVanishesOrFallsSilentIs1006() throws Exception {
    WebSocketOptions options = DEFAULT.withPingInterval(Duration.ofMillis(150));
    try (TestServer server = serve(options, this::echoAndReport)) {
      RawSocket.open(server).client().shutdownOutput();
      assertThat(next()).isEqualTo("threw 1006");
      RawSocket socket = RawSocket.open(server);
      socket.send(FIN | PONG, socket.read(PING));
      socket.read(PING);
      socket.client().assertDropped();
      assertThat(next()).isEqualTo("threw 1006");
    }
  }

  @Test
  void handlerThatNeverReceivesIsCancelledWhenAPeerThatFilledItsInboxHasGone() throws Exception {
    WebSocketHandler deaf =
        socket -> {
          try {
            seen.add("started");
            Coroutines.sleep(Duration.ofDays(1));
          } finally {
            seen.add("ended");
          }
        };
    try (TestServer server = serve(DEFAULT.withPingInterval(Duration.ofMillis(150)), deaf)) {
      RawSocket socket = RawSocket.open(server);
      assertThat(next()).isEqualTo("started");
      socket.send(FIN | BINARY, new byte[40_000]).client().close();
      assertThat(next()).isEqualTo("ended");
    }
  }

  @Test
  void shutdownSends1001() throws Exception {
    Router router = route(DEFAULT, this::echoAndReport);
    try (TestServer server =
        TestServer.start(s -> s.gracePeriod(Duration.ofMinutes(1)).http(0, router))) {
      RawSocket socket = RawSocket.open(server);
      Background closing = Background.run(server.server()::close);
      CloseStatus status = socket.readClose();
      assertThat(status.code()).isEqualTo(1001);
      assertThat(next()).isEqualTo(status);
      socket.sendClose(1001, "").client().assertClosed();
      closing.join();
    }
  }
}
