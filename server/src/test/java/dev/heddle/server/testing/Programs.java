package dev.heddle.server.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs real clients and tools, such as curl and openssl. */
public final class Programs {
  private Programs() {}

  /** Runs a command whose words hold no spaces, and returns its output if it succeeds. */
  public static String run(Path directory, String command)
      throws IOException, InterruptedException {
    assumeInstalled(command.split(" ")[0]);
    return run(directory, List.of(command.split(" ")));
  }

  public static String run(Path directory, List<String> command)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true).start();
    process.getOutputStream().close();
    try (InputStream stream = process.getInputStream()) {
      String output = new String(stream.readAllBytes(), StandardCharsets.UTF_8);
      assertThat(process.waitFor()).as("%s printed %s", command, output).isZero();
      return output;
    }
  }

  public static String curl(Path directory, String arguments)
      throws IOException, InterruptedException {
    return run(directory, "curl -sS --noproxy * --max-time 30 " + arguments);
  }

  /** Skips the test on a machine without the program. */
  public static void assumeInstalled(String program) {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, program))),
        "needs " + program);
  }
}
