package dev.heddle.server.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Runs other programs to their end. */
public final class Processes {
  private Processes() {}

  /** Finds one of these on the PATH, or skips the test. */
  public static String require(String... names) {
    Optional<Path> found =
        Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
            .flatMap(folder -> Arrays.stream(names).map(name -> Path.of(folder, name)))
            .filter(Files::isExecutable)
            .findFirst();
    assumeTrue(found.isPresent(), names[0] + " is not on the PATH");
    return found.orElseThrow().toString();
  }

  /** Returns the standard output of a program that must succeed. */
  public static String run(ProcessBuilder program, Path folder)
      throws IOException, InterruptedException {
    Path output = Files.createTempFile(folder, "output", ".txt");
    Path errors = Files.createTempFile(folder, "errors", ".txt");
    Process process =
        program.redirectOutput(output.toFile()).redirectError(errors.toFile()).start();
    try {
      boolean ended = process.waitFor(80, TimeUnit.SECONDS);
      assertThat(ended ? process.exitValue() : -1)
          .as("exit status after %s%s", Files.readString(errors), Files.readString(output))
          .isZero();
      return Files.readString(output);
    } finally {
      process.descendants().forEach(ProcessHandle::destroyForcibly);
      process.destroyForcibly();
    }
  }
}
