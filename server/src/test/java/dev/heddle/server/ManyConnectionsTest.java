package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.StackClass;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Needs {@code ulimit -Hn} of at least 16,500, since both ends are in this process. */
class ManyConnectionsTest {
  @Test
  void eightThousandEchoConnectionsEachGetTheirOwnBytesBack() throws Exception {
    try (TestServer server =
        TestServer.start(
            builder -> builder.loops(2).tcp(0, StackClass.IO, TcpConnectionTest::echo))) {
      List<RawClient> clients = new ArrayList<>();
      for (int i = 0; i < 8_000; i++) {
        clients.add(server.connect());
      }
      for (int round = 0; round < 2; round++) {
        for (int i = 0; i < clients.size(); i++) {
          clients.get(i).send("client " + i + " round " + round + "\r\n");
        }
        for (int i = 0; i < clients.size(); i++) {
          assertThat(clients.get(i).readLine()).isEqualTo("client " + i + " round " + round);
        }
      }
      assertThat(server.stacksInUse()).isEqualTo(8_000);
      assertThat(server.server().stats().connections()).isEqualTo(8_000);
    }
  }

  @Test
  void idleConnectionsAndThoseThatTrickleHeadersHoldNoStack() throws Exception {
    try (TestServer server = TestServer.http(SampleRoutes.build())) {
      List<RawClient> tricklers = new ArrayList<>();
      for (int i = 0; i < 500; i++) {
        assertThat(server.connect().get("/plaintext").reply()).hasToString(SampleRoutes.HELLO);
        tricklers.add(server.connect().send("GET /header/x HTTP/1.1\r\nHost: test\r\nX: " + i));
      }
      for (RawClient trickler : tricklers) {
        trickler.send("!");
      }
      assertThat(server.get("/plaintext")).hasToString(SampleRoutes.HELLO);
      eventually()
          .until(() -> server.stacksInUse() == 0 && server.server().stats().connections() == 1_000);

      for (int i = 0; i < tricklers.size(); i++) {
        assertThat(tricklers.get(i).send("\r\n\r\n").reply()).hasToString("200 " + i + "!");
      }
    }
  }
}
