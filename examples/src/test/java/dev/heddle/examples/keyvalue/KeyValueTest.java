package dev.heddle.examples.keyvalue;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.heddle.server.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class KeyValueTest {
  private final Server server =
      Server.builder()
          .loops(1)
          .gracePeriod(Duration.ZERO)
          .tcp(0, KeyValueServer.handler(new Store(10_000)))
          .start();

  @AfterEach
  void stop() {
    server.close();
  }

  private String exchange(String request) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
      socket.setSoTimeout(30_000);
      socket.getOutputStream().write(request.getBytes(ISO_8859_1));
      socket.shutdownOutput();
      return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
    }
  }

  private String run(String program, String... arguments) throws Exception {
    List<String> command =
        new ArrayList<>(List.of(program, "-h", "127.0.0.1", "-p", "" + server.port()));
    command.addAll(List.of(arguments));
    Process process;
    try {
      process = new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      return abort(program + " is not on the PATH");
    }
    String output = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
    assertThat(process.waitFor()).as(output).isZero();
    return output.strip();
  }

  @Test
  void pipelinedCommandsKeepAnyBytes() throws IOException {
    assertThat(
            exchange(
                "*3\r\n$3\r\nset\r\n$1\r\nk\r\n$4\r\n\0\r\n\377\r\n"
                    + "GET k\r\nDEL k x\r\nGET k\r\n*2\r\n$4\r\nECHO\r\n$0\r\n\r\n"))
        .isEqualTo("+OK\r\n$4\r\n\0\r\n\377\r\n:1\r\n$-1\r\n$0\r\n\r\n");
  }

  @Test
  void mistakesAndExcessGetErrors() throws IOException {
    assertThat(exchange("GET\r\nPING\r\n")).startsWith("-ERR unknown").endsWith("+PONG\r\n");
    assertThat(exchange("SET k " + "v".repeat(10_000) + "\r\n")).startsWith("-OOM");
    for (String bad : List.of("*2000000000\r\n", "*1\r\n*1\r\n*1\r\n", "*1\r\n:1\r\n", "$x\r\n")) {
      assertThat(exchange(bad)).as(bad).startsWith("-ERR Protocol error").hasLineCount(1);
    }
  }

  @Test
  @Tag("once")
  void redisCliAndRedisBenchmarkWork() throws Exception {
    assertThat(run("redis-cli", "set", "greeting", "hello there")).isEqualTo("OK");
    assertThat(run("redis-cli", "get", "greeting")).isEqualTo("hello there");
    assertThat(run("redis-benchmark", "-t", "ping,set,get,incr", "-n", "500", "-c", "10", "--csv"))
        .contains("\"PING_INLINE\"", "\"SET\"", "\"GET\"", "\"INCR\"");
    assertThat(run("redis-cli", "get", "counter:__rand_int__")).isEqualTo("500");
  }
}
