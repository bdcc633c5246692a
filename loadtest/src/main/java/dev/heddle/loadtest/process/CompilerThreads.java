package dev.heddle.loadtest.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The compiler threads of another process, by their stat files. Only a JVM has any. */
record CompilerThreads(List<Path> stats) {
  /** Where utime is among the fields that follow the thread's name. The next is stime. */
  private static final int USER_TIME = 11;

  static CompilerThreads of(long pid) throws IOException {
    List<Path> stats = new ArrayList<>();
    try (Stream<Path> threads = Files.list(Path.of("/proc/" + pid + "/task"))) {
      for (Path thread : threads.toList()) {
        if (read(thread.resolve("comm")).contains(" CompilerThre")) {
          stats.add(thread.resolve("stat"));
        }
      }
    }
    return new CompilerThreads(stats);
  }

  Duration cpuTime() throws IOException {
    long ticks = 0;
    for (Path stat : stats) {
      String line = read(stat);
      if (!line.isEmpty()) {
        String[] fields = line.substring(line.lastIndexOf(')') + 2).split(" ", -1);
        ticks += Long.parseLong(fields[USER_TIME]) + Long.parseLong(fields[USER_TIME + 1]);
      }
    }
    return ProcFile.TICK.multipliedBy(ticks);
  }

  /** Returns nothing for a thread that has ended. */
  private static String read(Path file) throws IOException {
    try {
      return Files.readString(file, ISO_8859_1);
    } catch (IOException e) {
      if (Files.exists(file)) {
        throw e;
      }
      return "";
    }
  }
}
