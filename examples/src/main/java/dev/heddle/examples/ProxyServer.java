package dev.heddle.examples;

import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.TaskGroup;
import dev.heddle.server.Connection;
import dev.heddle.server.Connector;
import dev.heddle.server.Server;
import java.io.IOException;
import org.slf4j.LoggerFactory;

/** A TCP proxy. A slow side holds the other back, and each direction ends by itself. */
public final class ProxyServer {
  private ProxyServer() {}

  static void serve(int port, String host, int hostPort) throws InterruptedException {
    try (Server server =
        Server.builder()
            .tcp(port, StackClass.IO, client -> relay(client, host, hostPort))
            .start()) {
      System.out.println("ready proxy=" + server.port());
      server.awaitShutdown();
    }
  }

  static void relay(Connection client, String host, int port) throws Exception {
    try (Connection upstream = Connector.tcp().connect(host, port)) {
      TaskGroup.run(
          group -> {
            group.spawn(StackClass.IO, () -> copy(upstream, client));
            copy(client, upstream);
          });
    } catch (IOException e) {
      LoggerFactory.getLogger(ProxyServer.class).info("Ended the {}: {}", client, e.getMessage());
    }
  }

  private static void copy(Connection from, Connection to) throws IOException {
    from.inputStream().transferTo(to.outputStream());
    to.shutdownOutput();
  }
}
