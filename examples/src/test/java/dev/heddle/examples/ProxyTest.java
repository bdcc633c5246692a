package dev.heddle.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.StackClass;
import dev.heddle.server.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ProxyTest {
  @Test
  void relaysBothWaysToTheEnd() throws Exception {
    byte[] bytes = new byte[4 << 20];
    new Random(1).nextBytes(bytes);
    try (Server echo = Server.builder().loops(1).tcp(0, EchoServer::echo).start();
        Server proxy =
            Server.builder()
                .loops(2)
                .tcp(
                    0, StackClass.IO, client -> ProxyServer.relay(client, "127.0.0.1", echo.port()))
                .start();
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), proxy.port())) {
      socket.setSoTimeout(30_000);
      CompletableFuture<Void> sending = CompletableFuture.runAsync(() -> sendAll(socket, bytes));
      assertThat(Arrays.mismatch(socket.getInputStream().readAllBytes(), bytes)).isEqualTo(-1);
      sending.join();
    }
  }

  private static void sendAll(Socket socket, byte[] bytes) {
    try {
      socket.getOutputStream().write(bytes);
      socket.shutdownOutput();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
