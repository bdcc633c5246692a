package dev.heddle.coroutine.platform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.Fixture;
import dev.heddle.coroutine.Scheduler;
import dev.heddle.coroutine.StackBudgetException;
import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.StackPool;
import dev.heddle.coroutine.Task;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A child JVM lowers one of its own limits, until the kernel refuses it a stack. */
@Tag("native")
class KernelLimitTest {
  @BeforeEach
  void needsNativeStacks() {
    Fixture.assumeNative();
  }

  @Test
  void aRefusedMappingRefusesOnlyThatTask() throws Exception {
    try (ChildJvm child = ChildJvm.start(Program.class, "mappings")) {
      assertRefusal(child, "mmap failed: Cannot allocate memory", "ulimit -v");
    }
  }

  @Test
  void aRefusedThreadRefusesOnlyThatTask(@TempDir Path folder) throws Exception {
    List<String> command = new ArrayList<>();
    // The JVM's own threads must all be there before the limit falls.
    List<String> flags =
        new ArrayList<>(List.of("-XX:+UseSerialGC", "-XX:-UseDynamicNumberOfCompilerThreads"));
    if (System.getProperty("user.name").equals("root")) {
      // The limit on threads does not bind root, so the child runs as nobody.
      command.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
      flags.addAll(List.of("-XX:-UsePerfData", "-cp", readableCopyOfClassPath(folder)));
    }
    command.addAll(ChildJvm.command(flags, Program.class, "threads"));
    try (ChildJvm child = new ChildJvm(command)) {
      assertRefusal(child, "pthread_create failed: Resource temporarily unavailable", "ulimit -u");
    }
  }

  private static void assertRefusal(ChildJvm child, String cause, String limit) throws Exception {
    String output = child.awaitExit(0);
    assertThat(output.lines().filter(line -> line.startsWith("refused: ")))
        .singleElement()
        .asString()
        .contains(cause, limit);
    assertThat(output).containsSubsequence("refused: ", "older task: done", "later task: done");
  }

  private static String readableCopyOfClassPath(Path folder) throws Exception {
    List<String> copies = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      String copy = folder.resolve(copies.size() + "-" + Path.of(entry).getFileName()).toString();
      run("cp", "-R", entry, copy);
      copies.add(copy);
    }
    run("chmod", "-R", "a+rX", folder.toString());
    return String.join(File.pathSeparator, copies);
  }

  private static void run(String... command) throws IOException, InterruptedException {
    assertThat(new ProcessBuilder(command).start().waitFor()).as(command[0]).isZero();
  }

  static final class Program {
    private static final StackClass HUGE = StackClass.of("HUGE", 1 << 30);

    public static void main(String[] arguments) throws Exception {
      StackPool pool =
          StackPool.builder().budget(Long.MAX_VALUE).maxWait(Duration.ofMillis(50)).build();
      try (Scheduler scheduler = Scheduler.builder().loops(1).stackPool(pool).start()) {
        CompletableFuture<String> release = new CompletableFuture<>();
        Task<String> older = scheduler.spawn(() -> Coroutines.await(release));
        Fixture.untilWaiting(older);
        String limit = arguments[0].equals("threads") ? "--nproc=1" : "--as=" + halfAStackMore();
        lowerOwnLimit(limit);

        try {
          scheduler.spawn(HUGE, () -> "started").join();
        } catch (StackBudgetException e) {
          System.out.println("refused: " + e.getMessage());
        }

        release.complete("done");
        System.out.println("older task: " + older.join());
        Fixture.until(() -> pool.stats().inUse() == 0);
        System.out.println("later task: " + scheduler.spawn(() -> "done").join());
      }
    }

    /** The shell waits for its input to end, because the JDK starts a thread for each process. */
    private static void lowerOwnLimit(String limit) throws IOException, InterruptedException {
      Process shell = new ProcessBuilder("sh", "-c", "cat; prlimit --pid=$PPID $0", limit).start();
      shell.getOutputStream().close();
      assertThat(shell.waitFor()).isZero();
    }

    private static long halfAStackMore() throws IOException {
      String size =
          Files.readAllLines(Path.of("/proc/self/status")).stream()
              .filter(line -> line.startsWith("VmSize:"))
              .findFirst()
              .orElseThrow();
      return Long.parseLong(size.replaceAll("\\D", "")) * 1024 + HUGE.bytes() / 2;
    }
  }
}
