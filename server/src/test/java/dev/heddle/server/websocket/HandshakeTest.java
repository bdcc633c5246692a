package dev.heddle.server.websocket;

import static dev.heddle.server.testing.Eventually.eventually;
import static dev.heddle.server.websocket.RawSocket.FIN;
import static dev.heddle.server.websocket.RawSocket.TEXT;
import static dev.heddle.server.websocket.RawSocket.handshake;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.Task;
import dev.heddle.server.http.Middleware;
import dev.heddle.server.http.Request;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.Reply;
import dev.heddle.server.testing.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class HandshakeTest {
  private static TestServer serve(WebSocketOptions options) {
    WebSocketHandler greeter = socket -> socket.send(socket.subprotocol().orElse("none"));
    return TestServer.http(Router.builder().get("/", WebSocket.upgrade(options, greeter)).build());
  }

  private static Reply ask(TestServer server, String request) throws IOException {
    return server.connect().send(request).reply();
  }

  private static int statusFor(TestServer server, String origin) throws IOException {
    return ask(server, handshake("/", "Origin: " + origin)).status();
  }

  @Test
  void answersTheKeyAndRefusesBadHandshakes() throws IOException {
    try (TestServer server = serve(WebSocketOptions.DEFAULT)) {
      String good = handshake("/");
      assertThat(ask(server, good).headers())
          .containsEntry("Sec-WebSocket-Accept", "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")
          .containsEntry("Upgrade", "websocket")
          .containsEntry("Connection", "Upgrade")
          .doesNotContainKeys("Content-Length", "Transfer-Encoding", "Content-Type");
      assertThat(server.get("/").status()).isEqualTo(426);
      assertThat(ask(server, good.replace("HTTP/1.1", "HTTP/1.0")).status()).isEqualTo(426);
      assertThat(ask(server, good.replace("Version: 13", "Version: 8")).headers())
          .containsEntry("Sec-WebSocket-Version", "13");
      assertThat(ask(server, good.replace("dGhl", "")).status()).isEqualTo(400);
      assertThat(ask(server, handshake("/", "Content-Length: 1") + "x").status()).isEqualTo(400);
    }
  }

  @Test
  void onlyTheSameOriginPassesUnlessOthersAreNamed() throws IOException {
    try (TestServer server = serve(WebSocketOptions.DEFAULT)) {
      for (String origin : new String[] {"http://test", "HTTPS://Test", "http://test:80"}) {
        assertThat(statusFor(server, origin)).as(origin).isEqualTo(101);
      }
      for (String origin : new String[] {"http://test:81", "http://test.example", "null", "test"}) {
        assertThat(statusFor(server, origin)).as(origin).isEqualTo(403);
      }
    }
    try (TestServer server =
        serve(WebSocketOptions.DEFAULT.withAllowedOrigins("https://App.example:443/"))) {
      assertThat(statusFor(server, "https://app.example")).isEqualTo(101);
      assertThat(statusFor(server, "http://test")).isEqualTo(101);
      assertThat(statusFor(server, "http://app.example")).isEqualTo(403);
    }
    try (TestServer server = serve(WebSocketOptions.DEFAULT.withAllowedOrigins("*"))) {
      assertThat(statusFor(server, "null")).isEqualTo(101);
    }
  }

  @Test
  void theServersPreferenceDecidesTheSubprotocol() throws IOException {
    try (TestServer server = serve(WebSocketOptions.DEFAULT.withSubprotocols("v2", "v1"))) {
      RawClient both = server.connect().send(handshake("/", "Sec-WebSocket-Protocol: v1, v2"));
      assertThat(both.replyHead().header("Sec-WebSocket-Protocol")).isEqualTo("v2");
      assertThat(new RawSocket(both).read(TEXT)).isEqualTo("v2");
      RawClient other = server.connect().send(handshake("/", "Sec-WebSocket-Protocol: v3"));
      assertThat(other.replyHead().header("Sec-WebSocket-Protocol")).isNull();
      assertThat(new RawSocket(other).read(TEXT)).isEqualTo("none");
    }
  }

  @Test
  void middlewareRunsBeforeTheUpgradeOnTheRoutesStackClass() throws IOException {
    AtomicInteger outcome = new AtomicInteger();
    WebSocketHandler handler =
        socket -> {
          Coroutines.sleep(Duration.ofMillis(350)); // Past the deadline.
          StackClass stack = Task.current().orElseThrow().stackClass();
          socket.send(socket.request().param("room") + " " + stack.equals(StackClass.COMPUTE));
        };
    Router router =
        Router.builder()
            .use(Middleware.gzip())
            .use(Middleware.deadline(Duration.ofMillis(300)))
            .use(
                (request, next) -> {
                  if (request.header("Authorization").isEmpty()) {
                    return Response.of(401);
                  }
                  request.afterResponse(ended -> outcome.set(ended.status()));
                  return next.handle(request).withHeader("X-Seen", "yes");
                })
            .get("/{room}", StackClass.COMPUTE, WebSocket.upgrade(handler))
            .build();
    try (TestServer server = TestServer.http(router)) {
      RawClient client = server.connect().send(handshake("/blue"));
      assertThat(client.reply().status()).isEqualTo(401);
      client.send(handshake("/blue", "Authorization: me", "Accept-Encoding: gzip"));
      assertThat(client.replyHead().header("X-Seen")).isEqualTo("yes");
      assertThat(new RawSocket(client).read(TEXT)).isEqualTo("blue true");
      eventually().until(outcome::get, status -> status == 101);
    }
  }

  @Test
  void frameRightBehindTheHandshakeIsKept() throws IOException {
    try (TestServer server = WebSocketTest.serve(WebSocketTest::echo)) {
      String frame = new String(RawSocket.frame(FIN | TEXT, new byte[] {'a'}), ISO_8859_1);
      RawClient client = server.connect().send(handshake("/") + frame);
      assertThat(client.replyHead().status()).isEqualTo(101);
      assertThat(new RawSocket(client).read(TEXT)).isEqualTo("a");
    }
  }

  @Test
  void routerWithoutSocketAnswersTheHandshakeAlone() throws IOException {
    Router router = Router.builder().get("/", WebSocket.upgrade(WebSocketTest::echo)).build();
    Request.Builder request = Request.builder("GET", "/");
    handshake("/")
        .lines()
        .map(line -> line.split(": ", 2))
        .filter(field -> field.length == 2)
        .forEach(field -> request.header(field[0], field[1]));
    assertThat(router.handle(request.build()).status()).isEqualTo(101);
  }

  @Test
  void badOptionsSayWhatToWrite() {
    WebSocketOptions options = WebSocketOptions.DEFAULT;
    assertThatThrownBy(() -> options.withAllowedOrigins("https://a.example,b.example"))
        .hasMessageContaining("is not an origin");
    assertThatThrownBy(() -> options.withAllowedOrigins("app.example"))
        .hasMessageContaining("https://app.example.com");
    assertThatThrownBy(() -> options.withSubprotocols("a, b")).hasMessageContaining("one word");
    assertThatThrownBy(() -> options.withMaxMessageBytes(0)).hasMessageContaining("1 GiB");
  }
}
