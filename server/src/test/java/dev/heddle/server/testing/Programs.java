package dev.heddle.server.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** Runs real clients and tools, such as curl and openssl. */
public final class Programs {
  private Programs() {}

  /** Runs a command whose words hold no spaces, and returns its output if it succeeds. */
  public static String run(Path directory, String command)
      throws IOException, InterruptedException {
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
}
