package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static dev.heddle.server.testing.RawClient.head;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.TestServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** A loop with more ready sockets than one poll reports, which all share its buffers. */
class BusyLoopTest {
  private static final int CLIENTS = 300;

  private final Router routes =
      Router.builder()
          .get(
              "/{word}/{times}",
              request -> Response.text(request.param("word").repeat(request.intParam("times"))))
          .build();

  private static List<RawClient> connectAll(TestServer server) throws IOException {
    List<RawClient> clients = new ArrayList<>();
    for (int i = 0; i < CLIENTS; i++) {
      clients.add(server.connect());
    }
    eventually().until(() -> server.server().stats().connections() == CLIENTS);
    return clients;
  }

  @Test
  void pipelinedRepliesOfAnySizeReachTheirOwnClients() throws Exception {
    Random random = new Random(9);
    int[][] sizes = new int[CLIENTS][];
    try (TestServer server = TestServer.http(routes)) {
      List<RawClient> clients = connectAll(server);
      Semaphore stuck = server.holdLoop();
      for (int i = 0; i < CLIENTS; i++) {
        sizes[i] = random.ints(4, 0, 14).map(bits -> random.nextInt(1 << bits)).toArray();
        StringBuilder requests = new StringBuilder();
        for (int times : sizes[i]) {
          String padding = "?" + "p".repeat(random.nextInt(2000));
          requests.append(head("GET", "/" + i + "/" + times + padding));
        }
        clients.get(i).send(requests.toString());
      }
      stuck.release();

      for (int i = 0; i < CLIENTS; i++) {
        for (int times : sizes[i]) {
          assertThat(clients.get(i).reply().text()).isEqualTo(String.valueOf(i).repeat(times));
        }
      }
    }
  }

  @Test
  void aShutdownServesAClientWhoseConnectWaitsBehindTheOthersRequests() throws Exception {
    try (TestServer server =
        TestServer.start(b -> b.http(0, routes).gracePeriod(Duration.ofSeconds(30)))) {
      List<RawClient> clients = connectAll(server);
      Semaphore stuck = server.holdLoop();
      for (RawClient client : clients) {
        client.send(head("GET", "/a/2"));
      }
      clients.add(server.connect().send(head("GET", "/a/2")));
      Thread closer = new Thread(server.server()::close);
      closer.start();
      eventually().until(() -> closer.getState() == Thread.State.WAITING);
      stuck.release();

      for (RawClient client : clients) {
        assertThat(client.reply()).hasToString("200 aa");
        client.close();
      }
      closer.join();
    }
  }
}
