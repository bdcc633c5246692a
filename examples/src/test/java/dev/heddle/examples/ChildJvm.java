package dev.heddle.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A program in a JVM of its own, with the tests' class path and engine. */
public final class ChildJvm implements AutoCloseable {
  private final Process process;
  private final BufferedReader output;
  private final Path log;
  private final String firstLine;

  /** Starts the program, and waits for its first line of output. */
  public ChildJvm(Class<?> main, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of("-Xmx256m", "-XX:TieredStopAtLevel=1", "--enable-native-access=ALL-UNNAMED"));
    if (System.getProperty("heddle.engine") != null) {
      command.add("-Dheddle.engine=" + System.getProperty("heddle.engine"));
    }
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(arguments));
    log = Files.createTempFile("heddle-child", ".log");
    process = new ProcessBuilder(command).redirectError(log.toFile()).start();
    output = process.inputReader(UTF_8);
    try {
      await()
          .pollInterval(Duration.ofMillis(20))
          .atMost(Duration.ofSeconds(60))
          .until(() -> output.ready() || !process.isAlive());
      firstLine = output.readLine();
      assertThat(firstLine).as("the first line of a child that logged: %s", log()).isNotNull();
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
  }

  public String firstLine() {
    return firstLine;
  }

  /** The port that the first line gives for a listener. */
  public int port(String listener) {
    Matcher port = Pattern.compile(listener + "=(\\d+)").matcher(firstLine);
    assertThat(port.find()).as(firstLine).isTrue();
    return Integer.parseInt(port.group(1));
  }

  public Socket connect(String listener) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port(listener));
    socket.setSoTimeout(30_000);
    return socket;
  }

  public String log() throws IOException {
    return Files.readString(log);
  }

  /** Sends SIGTERM. Unlike {@link Process#destroy}, this leaves the output open. */
  public void terminate() {
    process.toHandle().destroy();
  }

  /** Waits for the exit, and returns what was printed after the first line. */
  public List<String> awaitExit() throws InterruptedException {
    assertThat(process.waitFor(30, TimeUnit.SECONDS)).as("exited").isTrue();
    return output.lines().toList();
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.delete(log);
  }
}
