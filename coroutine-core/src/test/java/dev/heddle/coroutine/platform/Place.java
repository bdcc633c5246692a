package dev.heddle.coroutine.platform;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.Generator;
import dev.heddle.coroutine.Scheduler;
import dev.heddle.coroutine.Task;
import dev.heddle.coroutine.TaskOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;

/** Where a task's code can run. */
enum Place {
  CARRIER,
  HOME,
  /** In a generator whose consumer is on a carrier. */
  GENERATOR;

  static final String TASK_NAME = "task-under-test";

  /** Never hands off, so that no task is sent home for stalling. */
  static Scheduler.Builder steady(Scheduler.Builder settings) {
    return settings.loops(1).handOffAfter(Duration.ofHours(1));
  }

  /** The folder in /proc of the kernel thread that runs the caller. */
  static Path kernelThread() throws IOException {
    return Path.of("/proc/thread-self").toRealPath();
  }

  <T> Task<T> spawn(Scheduler scheduler, Callable<T> body) {
    return scheduler.spawn(TaskOptions.DEFAULT.withName(TASK_NAME), () -> enter(body));
  }

  private <T> T enter(Callable<T> body) throws Exception {
    // A task that is resumed while its stack is being trimmed goes on at home, until it parks.
    while (!isOnCarrier()) {
      Coroutines.yieldNow();
    }
    return switch (this) {
      case CARRIER -> body.call();
      case HOME -> Coroutines.blocking(body::call);
      case GENERATOR -> {
        try (Generator<T> one = Generator.of(out -> out.emit(body.call()))) {
          yield one.iterator().next();
        }
      }
    };
  }

  private static boolean isOnCarrier() throws IOException {
    return Files.readAllLines(kernelThread().resolve("comm")).contains("heddle-carrier");
  }
}
