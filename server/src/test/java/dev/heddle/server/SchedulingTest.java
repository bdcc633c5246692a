package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static dev.heddle.server.testing.SampleRoutes.BINARY;
import static dev.heddle.server.testing.SampleRoutes.HELLO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.Engine;
import dev.heddle.coroutine.StackPool;
import dev.heddle.server.http.Handler;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/** No handler can stall the one loop that these servers have. */
class SchedulingTest {
  private static final Logger LOG = LoggerFactory.getLogger(SchedulingTest.class);

  private final Gate gate = new Gate();

  private static Router routesWith(Handler handler) {
    return SampleRoutes.builder().get("/it", handler).build();
  }

  private static List<RawClient> request(TestServer server, int count) throws IOException {
    List<RawClient> clients = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      clients.add(server.connect().get("/it"));
    }
    return clients;
  }

  private static void assertAllDone(List<RawClient> clients) throws IOException {
    for (RawClient client : clients) {
      assertThat(client.reply()).hasToString("200 done");
    }
  }

  @Test
  @Tag("native")
  void aHandlerRunsOnTheKernelThreadOfItsEpollLoop() throws Exception {
    assumeTrue(StackPool.shared().engine() == Engine.NATIVE);
    Handler whereAmI =
        request -> {
          Path before = Files.readSymbolicLink(Path.of("/proc/thread-self"));
          Coroutines.sleep(Duration.ofMillis(1));
          assertThat(Files.readSymbolicLink(Path.of("/proc/thread-self"))).isEqualTo(before);
          return Response.text(before.toString());
        };
    try (TestServer server =
        TestServer.start(
            builder ->
                builder
                    .scheduler(settings -> settings.handOffAfter(Duration.ofMinutes(1)))
                    .http(0, routesWith(whereAmI)))) {
      String thread = server.get("/it").text();
      assertThat(server.get("/it").text()).isEqualTo(thread);
      // With the handler done, that same kernel thread sleeps in epoll.
      Path sleepingIn = Path.of("/proc", thread, "wchan");
      eventually()
          .untilAsserted(
              () -> assertThat(Files.readString(sleepingIn)).containsAnyOf("ep_poll", "epoll"));
    }
  }

  @Test
  void fiftyBlockedHandlersDoNotHoldUpAnotherRequest() throws Exception {
    Handler blocking =
        request -> {
          gate.block();
          return Response.text("done");
        };
    try (LogCapture log = new LogCapture();
        TestServer server = TestServer.http(routesWith(blocking))) {
      List<RawClient> blocked = request(server, 50);
      gate.awaitArrivals(50);
      assertThat(server.get("/plaintext")).hasToString(HELLO);
      gate.open();
      assertAllDone(blocked);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void twentyHandlersTakeTurnsAtALockThatIsHeldAcrossAPark() throws Exception {
    Object lock = new Object();
    AtomicInteger started = new AtomicInteger();
    Handler locking =
        request -> {
          started.incrementAndGet();
          synchronized (lock) {
            gate.park();
            Coroutines.sleep(Duration.ofMillis(1));
          }
          return Response.text("done");
        };
    try (LogCapture log = new LogCapture();
        TestServer server = TestServer.http(routesWith(locking))) {
      List<RawClient> contenders = request(server, 20);
      eventually().until(() -> started.get() == 20 && gate.arrivals() > 0);
      assertThat(server.get("/plaintext")).hasToString(HELLO);
      assertThat(gate.arrivals()).isEqualTo(1);
      gate.open();
      assertAllDone(contenders);
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void theLoopGoesOnWhenItMustLogWhileAParkedHandlerHoldsTheLoggersLock() throws Exception {
    Handler logging =
        request -> {
          LOG.info("park");
          return Response.text("done");
        };
    try (LogCapture log = new LogCapture(event -> parkIf(event.getMessage().equals("park")));
        TestServer server =
            TestServer.start(builder -> builder.maxConnections(2).http(0, routesWith(logging)))) {
      List<RawClient> holder = request(server, 1);
      gate.awaitArrivals(1);
      // Reaching the limit on connections makes the loop warn.
      assertThat(server.get("/plaintext")).hasToString(HELLO);
      assertThat(log.containing("Accepting is paused")).isEmpty();
      gate.open();
      assertAllDone(holder);
      eventually().until(() -> log.containing("Accepting is paused").size() == 1);
    }
  }

  private void parkIf(boolean wanted) {
    try {
      if (wanted) {
        gate.park();
      }
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void aThousandHandlersAndTheLoopShareOneSlowAppender() throws Exception {
    Handler logging =
        request -> {
          LOG.info("one of many");
          return Response.text("done");
        };
    try (LogCapture log = new LogCapture(event -> LockSupport.parkNanos(300_000));
        TestServer server =
            TestServer.start(
                builder -> builder.maxConnections(1_000).http(0, routesWith(logging)))) {
      assertAllDone(request(server, 1_000));
      assertThat(log.containing("one of many")).hasSize(1_000);
      eventually().until(() -> log.containing("Accepting is paused").size() == 1);
    }
  }

  @Test
  void aRequestSeesNeitherTheMdcNorTheInterruptOfTheLastOneOnItsStack() throws Exception {
    Set<Thread> stacks = ConcurrentHashMap.newKeySet();
    Handler careless =
        request -> {
          String found = MDC.get("user") + " " + Thread.currentThread().isInterrupted();
          stacks.add(Thread.currentThread());
          MDC.put("user", "someone");
          Thread.currentThread().interrupt();
          return Response.text(found);
        };
    try (TestServer server = TestServer.http(routesWith(careless))) {
      RawClient client = server.connect();
      for (int i = 0; i < 50; i++) {
        assertThat(client.get("/it").reply()).hasToString("200 null false");
      }
      assertThat(stacks).hasSizeLessThan(50);
    }
  }

  @ParameterizedTest(name = "declared blocking: {0}")
  @ValueSource(booleans = {false, true})
  void outputIsSentWhenAHandlerWritesAndThenBlocks(boolean atHome) throws Exception {
    TcpHandler tcp =
        connection -> {
          connection.write("early\r\n");
          gate.block();
        };
    Handler http =
        request ->
            Response.stream(
                BINARY,
                out -> {
                  out.write('e');
                  gate.block();
                });
    ListenerOptions options = ListenerOptions.onPort(0).blocking(atHome).build();
    try (LogCapture log = new LogCapture();
        TestServer server =
            TestServer.start(
                builder -> builder.http(options, routesWith(http)).tcp(options, tcp))) {
      assertThat(server.connect("tcp").readLine()).isEqualTo("early");
      RawClient client = server.connect().get("/it");
      assertThat(client.replyHead().status()).isEqualTo(200);
      assertThat(client.readChunk()).containsExactly('e');
      gate.open();
      assertThat(client.readChunks()).isEmpty();
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  void aHandlerThatNeverHasToWaitStillLetsOthersRun() throws Exception {
    AtomicBoolean stop = new AtomicBoolean();
    AtomicBoolean spinning = new AtomicBoolean();
    TcpHandler alwaysReady =
        connection -> {
          // After the end of input, every read returns at once.
          for (byte[] buffer = new byte[1]; !stop.get(); ) {
            spinning.set(connection.read(buffer) < 0);
          }
        };
    try (TestServer server =
        TestServer.start(
            builder ->
                builder
                    .scheduler(settings -> settings.handOffAfter(Duration.ofMinutes(1)))
                    .http(0, SampleRoutes.build())
                    .tcp(0, alwaysReady))) {
      server.connect("tcp").shutdownOutput();
      eventually().untilTrue(spinning);
      RawClient download = server.connect().get("/bytes/" + Long.MAX_VALUE);
      Background reader =
          Background.run(
              () -> {
                while (!stop.get()) {
                  download.read(1 << 16);
                }
              });
      for (int i = 0; i < 10; i++) {
        assertThat(server.get("/plaintext")).hasToString(HELLO);
      }
      stop.set(true);
      reader.join();
    }
  }
}
