package dev.heddle.coroutine.platform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.Fixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** A program in a JVM of its own, on this JDK and class path, that demands the native engine. */
final class ChildJvm implements AutoCloseable {
  final Process process;
  private final Path output;

  ChildJvm(List<String> command) throws IOException {
    output = Files.createTempFile("heddle-child", ".log");
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
  }

  static ChildJvm start(Class<?> main, String... arguments) throws IOException {
    return new ChildJvm(command(List.of(), main, arguments));
  }

  /** The flags come after the defaults, and so override them. */
  static List<String> command(List<String> flags, Class<?> main, String... arguments) {
    List<String> words = new ArrayList<>();
    words.add(tool("java"));
    words.addAll(List.of("-Xmx64m", "-XX:TieredStopAtLevel=1", "-Dheddle.engine=native"));
    words.add("--enable-native-access=ALL-UNNAMED");
    words.addAll(List.of("-cp", System.getProperty("java.class.path")));
    words.addAll(flags);
    words.add(main.getName());
    words.addAll(List.of(arguments));
    return words;
  }

  static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }

  String output() throws IOException {
    return Files.readString(output);
  }

  void awaitOutput(String text) throws IOException {
    Fixture.until(() -> !process.isAlive() || output().contains(text));
    assertThat(output()).contains(text);
  }

  /** Returns all that it printed. */
  String awaitExit(int status) throws IOException, InterruptedException {
    boolean ended = process.waitFor(60, TimeUnit.SECONDS);
    assertThat(ended).as("ended, having printed:%n%s", output()).isTrue();
    assertThat(process.exitValue()).as("status, after:%n%s", output()).isEqualTo(status);
    return output();
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly();
    Files.delete(output);
  }
}
