package dev.heddle.coroutine.platform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.Fixture;
import dev.heddle.coroutine.Scheduler;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The native library cannot load, because the folder to unpack it into does not exist. */
@Tag("native")
class FallbackTest {
  private static final String CANNOT_RUN = "The native engine cannot run here";

  @TempDir Path folder;

  @BeforeEach
  void needsNativeStacks() {
    Fixture.assumeNative();
  }

  @Test
  void tasksRunOnTheThreadsEngineAndOneLineSaysWhy() throws Exception {
    try (ChildJvm child = start("")) {
      String output = child.awaitExit(0);

      assertThat(output).contains("ran on threads");
      assertThat(output.lines().filter(line -> line.contains(CANNOT_RUN)))
          .singleElement()
          .asString()
          .contains("WARN", folder.toString(), "-Dheddle.native.workdir", "threads engine");
    }
  }

  @Test
  void demandingTheNativeEngineIsAnError() throws Exception {
    try (ChildJvm child = start("native")) {
      assertThat(child.awaitExit(1))
          .contains("UnsupportedOperationException: " + CANNOT_RUN, "-Dheddle.native.workdir")
          .doesNotContain("ran on");
    }
  }

  private ChildJvm start(String engine) throws Exception {
    List<String> flags =
        List.of("-Dheddle.engine=" + engine, "-Dheddle.native.workdir=" + folder.resolve("none"));
    return new ChildJvm(ChildJvm.command(flags, Program.class));
  }

  static final class Program {
    public static void main(String[] arguments) throws Exception {
      for (int i = 0; i < 2; i++) {
        try (Scheduler scheduler = Scheduler.builder().loops(1).start()) {
          System.out.println(
              scheduler.spawn(() -> "ran on " + scheduler.stackPool().engine()).join());
        }
      }
    }
  }
}
