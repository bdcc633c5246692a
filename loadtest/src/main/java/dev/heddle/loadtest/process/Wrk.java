package dev.heddle.loadtest.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** One run of wrk, on one thread and on this process's cores. */
public record Wrk(long micros, long requests, long bytes, long errors) {

  public static Wrk run(URI url, int connections, long seconds)
      throws IOException, InterruptedException {
    Path script = Files.createTempFile("heddle-wrk", ".lua");
    try (InputStream source = Wrk.class.getResourceAsStream("summary.lua")) {
      Files.write(script, Objects.requireNonNull(source).readAllBytes());
      Process wrk =
          start("wrk", "-t1", "-c" + connections, "-d" + seconds, "-s" + script, url.toString());
      String output = new String(wrk.getInputStream().readAllBytes(), UTF_8);
      if (wrk.waitFor() != 0 || !output.contains("{")) {
        throw new IOException("wrk failed: " + output.strip());
      }
      return new ObjectMapper().readValue(output.substring(output.lastIndexOf('{')), Wrk.class);
    } finally {
      Files.delete(script);
    }
  }

  private static Process start(String... command) throws IOException {
    try {
      return new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new IOException("this benchmark needs wrk on the PATH (apt install wrk)", e);
    }
  }

  public double throughput() {
    return requests * 1e6 / micros;
  }
}
