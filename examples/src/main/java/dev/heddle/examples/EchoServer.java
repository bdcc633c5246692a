package dev.heddle.examples;

import dev.heddle.coroutine.StackClass;
import dev.heddle.server.Connection;
import dev.heddle.server.Server;
import java.io.IOException;

/** A TCP echo server. Try it with {@code nc localhost 9000}. */
public final class EchoServer {
  private EchoServer() {}

  public static void main(String... args) throws InterruptedException {
    int port = args.length > 0 ? Integer.parseInt(args[0]) : 9000;
    try (Server server = Server.builder().tcp(port, StackClass.IO, EchoServer::echo).start()) {
      System.out.println("ready echo=" + server.port());
      server.awaitShutdown();
    }
  }

  /** Runs once for each connection. Both the read and the write park, and hold up nobody else. */
  public static void echo(Connection connection) throws IOException {
    byte[] buffer = new byte[4096];
    for (int count; (count = connection.read(buffer)) >= 0; ) {
      connection.write(buffer, 0, count);
    }
  }
}
