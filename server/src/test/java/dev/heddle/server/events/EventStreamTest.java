package dev.heddle.server.events;

import static dev.heddle.server.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.TaskGroup;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.Reply;
import dev.heddle.server.testing.TestServer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EventStreamTest {
  private static TestServer serve(Duration heartbeat, EventProducer producer) {
    return TestServer.http(
        Router.builder().get("/", request -> EventStream.response(heartbeat, producer)).build());
  }

  @Test
  void everyLineOfDataStaysData() throws Exception {
    EventProducer producer =
        events -> {
          events.send(Event.of("é").withId("7").withType("tick").withRetry(Duration.ofSeconds(2)));
          events.send("a\r\n\nid: 9\r b\n");
          events.send("");
        };
    try (TestServer server = serve(Duration.ZERO, producer)) {
      Reply reply = server.get("/");
      assertThat(reply.headers())
          .containsEntry("Content-Type", "text/event-stream")
          .containsEntry("Cache-Control", "no-cache");
      assertThat(reply.text())
          .isEqualTo(
              "id: 7\nevent: tick\nretry: 2000\ndata: é\n\n"
                  + "data: a\ndata: \ndata: id: 9\ndata:  b\ndata: \n\n"
                  + "data: \n\n");
    }
    assertThatThrownBy(() -> Event.of("").withId("1\ndata: x")).hasMessageContaining("line break");
    assertThatThrownBy(() -> Event.of("").withType("a\rb")).hasMessageContaining("line break");
  }

  @Test
  void eventsOfManyTasksStayWholeAmongHeartbeats() throws Exception {
    EventProducer producer =
        events ->
            TaskGroup.run(
                group -> {
                  for (int i = 0; i < 10; i++) {
                    String data = Integer.toString(i).repeat(100_000);
                    group.spawn(() -> events.send(data));
                  }
                });
    try (TestServer server = serve(Duration.ofMillis(1), producer)) {
      assertThat(server.get("/").text().lines().filter(line -> line.length() > 1).sorted())
          .isEqualTo(
              IntStream.range(0, 10)
                  .mapToObj(i -> "data: " + Integer.toString(i).repeat(100_000))
                  .toList());
    }
  }

  @Test
  void heartbeatsFindOutThatTheClientOfSilentStreamHasGone() throws Exception {
    AtomicBoolean cancelled = new AtomicBoolean();
    EventProducer producer =
        events -> {
          try {
            new Gate().park();
          } catch (CancelledException e) {
            cancelled.set(true);
            throw e;
          }
        };
    try (TestServer server = serve(Duration.ofMillis(20), producer)) {
      RawClient client = server.connect().get("/");
      assertThat(client.replyHead().status()).isEqualTo(200);
      assertThat(new String(client.readChunk(), UTF_8)).startsWith(":\n\n");
      assertThat(new String(client.readChunk(), UTF_8)).startsWith(":\n\n");
      client.close();
      eventually().untilTrue(cancelled);
    }
  }

  @Test
  void clientThatGoesAwayEndsItsProducerAndFreesTheStack() throws Exception {
    AtomicBoolean tidied = new AtomicBoolean();
    EventProducer producer =
        events -> {
          try {
            for (int i = 0; i < 1000; i++) {
              events.send("tick");
              Coroutines.sleep(Duration.ofMillis(100));
            }
          } finally {
            tidied.set(true);
          }
        };
    try (LogCapture log = new LogCapture();
        TestServer server = serve(Duration.ofSeconds(15), producer)) {
      RawClient client = server.connect().get("/");
      client.replyHead();
      assertThat(new String(client.readChunk(), UTF_8)).startsWith("data: tick\n\n");
      client.close();
      eventually().untilTrue(tidied);
      eventually().until(server::stacksInUse, count -> count == 0);
      assertThat(log.errors()).isEmpty();
    }
  }
}
