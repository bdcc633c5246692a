package dev.heddle.loadtest.process;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** A file of {@code Name: value} lines under /proc. */
record ProcFile(Path path, Map<String, String> fields) {
  /** The unit of CPU times under /proc. */
  static final Duration TICK = Duration.ofMillis(10);

  static ProcFile read(String name) throws IOException {
    Path path = Path.of("/proc", name);
    Map<String, String> fields = new HashMap<>();
    for (String line : Files.readAllLines(path, StandardCharsets.ISO_8859_1)) {
      String[] field = line.split(":", 2);
      fields.put(field[0], field[field.length - 1].strip());
    }
    return new ProcFile(path, fields);
  }

  String text(String field) throws IOException {
    String value = fields.get(field);
    if (value == null) {
      throw new IOException(path + " has no " + field);
    }
    return value;
  }

  long bytes(String field) throws IOException {
    return Long.parseLong(text(field).replace(" kB", "")) * 1024;
  }
}
