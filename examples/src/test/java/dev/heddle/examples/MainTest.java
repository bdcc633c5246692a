package dev.heddle.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class MainTest {
  /** Runs a command that must fail before it serves, and returns what it tells the user. */
  private static String complaint(int status, String... arguments) {
    StringWriter error = new StringWriter();
    assertThat(Main.commandLine().setErr(new PrintWriter(error)).execute(arguments))
        .isEqualTo(status);
    return error.toString();
  }

  @Test
  void badFlagsSayWhatToWrite() {
    assertThat(complaint(2, "demo", "--stack-budget=lots")).contains("--stack-budget", "512MiB");
    assertThat(complaint(2, "demo", "--idle-timeout=soon")).contains("--idle-timeout", "20s");
    assertThat(complaint(2, "demo", "--engine=fibers")).contains("--engine", "threads");
    assertThat(complaint(2)).contains("demo", "echo", "hello", "notes");
  }

  @Test
  void portInUseIsOneLine() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String port = Integer.toString(taken.getLocalPort());
      assertThat(
              complaint(
                  1,
                  "demo",
                  "--engine=Threads",
                  "--stack-budget=NONE",
                  "--echo-port=0",
                  "--admin-port=0",
                  "--http-port",
                  port))
          .contains(port)
          .hasLineCount(1);
    }
  }

  @Test
  void echoExample() throws IOException {
    try (ChildJvm server = new ChildJvm(Main.class, "echo", "--port=0");
        Socket socket = server.connect("echo")) {
      socket.getOutputStream().write(42);
      assertThat(socket.getInputStream().read()).isEqualTo(42);
    }
  }

  @Test
  void helloExample() throws Exception {
    try (ChildJvm server = new ChildJvm(Main.class, "hello", "--port=0")) {
      assertThat(Clients.curl(server.port("http"), "GET", "/hello/you", ""))
          .isEqualTo("200 Hello, you");
      assertThat(Clients.curl(server.port("http"), "POST", "/later?ms=1", "hi"))
          .isEqualTo("200 You said: hi");
    }
  }
}
