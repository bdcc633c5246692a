package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static dev.heddle.server.testing.SampleRoutes.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.StackPool;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.CountingLeakDetector;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LeakCheck;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.Reply;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ServerLifecycleTest {
  private static final Duration AMPLE = Duration.ofSeconds(60);

  private final Gate gate = new Gate();
  private final Router routes = SampleRoutes.builder().get("/hold", gate.holder()).build();

  @Test
  void listenersAreNamedAndBindToLoopback() throws Exception {
    ListenerOptions named = ListenerOptions.onPort(0).name("api").host(" localhost ").build();
    try (TestServer test =
        TestServer.start(
            builder ->
                builder
                    .http(0, routes)
                    .http(named, routes)
                    .tcp(0, TcpConnectionTest::echo)
                    .http(0, routes))) {
      Server server = test.server();
      assertThat(server.port()).isEqualTo(server.port("http"));
      for (String name : List.of("http", "api", "http-2")) {
        assertThat(((InetSocketAddress) server.address(name)).getAddress().isLoopbackAddress())
            .isTrue();
        assertThat(test.connect(name).get("/plaintext").reply()).hasToString(HELLO);
      }
      assertThat(server.stats()).hasToString("connections=3 accepted=3 requests=3 refusals=0");
      assertThat(server.scheduler().spawn(() -> 42).join()).isEqualTo(42);
      assertThatThrownBy(() -> server.port("admin"))
          .hasMessageContaining("[http, api, tcp, http-2]");
    }
  }

  @Test
  void theLeakCheckSeesTheBufferThatHoldsHalfARequest() throws Exception {
    try (TestServer server = TestServer.http(routes)) {
      long before = CountingLeakDetector.unreleased();
      server.connect().send("GET /plain");
      eventually().until(() -> CountingLeakDetector.unreleased() == before + 1);
    }
  }

  @Test
  void badSettingsSayWhatIsWrong() {
    ListenerOptions named = ListenerOptions.onPort(0).name("same").build();
    assertThatThrownBy(Server.builder()::start).hasMessageContaining("no listener");
    assertThatThrownBy(Server.builder().http(named, routes).http(named, routes)::start)
        .hasMessageContaining("\"same\"");
    assertThatThrownBy(() -> ListenerOptions.onPort(65_536))
        .hasMessage("The port must be from 0 to 65535, but is 65536");
    assertThatThrownBy(() -> Limits.builder().maxHeaderBytes(0))
        .hasMessage("maxHeaderBytes must be at least 1, but is 0");
    assertThatThrownBy(() -> Limits.builder().idleTimeout(Duration.ZERO))
        .hasMessageContaining("idleTimeout");
  }

  @Test
  void aPortThatIsTakenFailsTheStartAndLeavesNothingBehind() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      LeakCheck leaks = new LeakCheck(StackPool.shared());
      assertThatThrownBy(Server.builder().http(0, routes).http(taken.getLocalPort(), routes)::start)
          .isInstanceOf(UncheckedIOException.class)
          .hasMessageContainingAll("http-2", ":" + taken.getLocalPort(), "in use");
      leaks.assertNothingLeaked();
    }
  }

  @Test
  void closingRefusesNewClientsClosesIdleOnesAndAnswersThoseInFlight() throws Exception {
    try (TestServer server =
        TestServer.start(
            builder ->
                builder
                    .loops(2)
                    .gracePeriod(AMPLE)
                    .http(0, routes)
                    .tcp(0, TcpConnectionTest::echo))) {
      RawClient idle = server.connect();
      assertThat(idle.get("/plaintext").reply()).hasToString(HELLO);
      RawClient idleEcho = server.connect("tcp");
      assertThat(idleEcho.send("hi\r\n").readLine()).isEqualTo("hi");
      List<RawClient> inFlight = new ArrayList<>();
      for (int i = 0; i < 50; i++) {
        inFlight.add(server.connect().get("/hold"));
      }
      gate.awaitArrivals(50);

      Background waiting = Background.run(server.server()::awaitShutdown);
      Background closing = Background.run(server.server()::close);
      idle.assertClosed();
      idleEcho.assertClosed();
      assertThatThrownBy(server::connect).isInstanceOf(ConnectException.class);
      assertThat(closing.isDone() || waiting.isDone()).isFalse();

      gate.open();
      for (RawClient client : inFlight) {
        Reply reply = client.reply();
        assertThat(reply).hasToString("200 held");
        assertThat(reply.header("Connection")).isEqualTo("close");
        client.assertClosed();
      }
      closing.join();
      waiting.join();
    }
  }

  @Test
  void pastTheGracePeriodHandlersAreCancelled() throws Exception {
    CompletableFuture<Throwable> thrown = new CompletableFuture<>();
    TcpHandler stuck = connection -> thrown.complete(catchThrowable(gate::park));
    try (LogCapture log = new LogCapture();
        TestServer server =
            TestServer.start(
                builder ->
                    builder.gracePeriod(Duration.ofMillis(50)).http(0, routes).tcp(0, stuck))) {
      RawClient http = server.connect().get("/hold");
      RawClient tcp = server.connect("tcp");
      gate.awaitArrivals(2);
      server.server().close();
      assertThat(thrown.getNow(null)).isInstanceOf(CancelledException.class);
      http.assertDropped();
      tcp.assertDropped();
      assertThat(log.containing("grace period")).hasSize(1);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void aHandlerCanCloseItsOwnServerAndStillAnswer() throws Exception {
    CompletableFuture<Server> self = new CompletableFuture<>();
    Router quit =
        Router.builder()
            .get(
                "/quit",
                request -> {
                  self.get().close();
                  return Response.text("bye");
                })
            .build();
    try (TestServer server =
        TestServer.start(builder -> builder.gracePeriod(AMPLE).http(0, quit))) {
      self.complete(server.server());
      assertThat(server.get("/quit")).hasToString("200 bye");
      server.server().awaitShutdown();
    }
  }

  @Test
  void acceptingPausesAtTheLimitAndResumes() throws Exception {
    try (LogCapture log = new LogCapture();
        TestServer server =
            TestServer.start(builder -> builder.maxConnections(2).http(0, routes))) {
      RawClient first = server.connect();
      RawClient second = server.connect();
      RawClient third = server.connect().get("/plaintext");
      assertThat(first.get("/plaintext").reply()).hasToString(HELLO);
      assertThat(second.get("/sleep/120").reply()).hasToString("200 slept");
      assertThat(server.server().stats().acceptedConnections()).isEqualTo(2);
      first.close();
      assertThat(third.reply()).hasToString(HELLO);
      eventually().until(() -> log.containing("maxConnections").size() == 1);
    }
  }
}
