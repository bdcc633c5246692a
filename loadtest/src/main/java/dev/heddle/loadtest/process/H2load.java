package dev.heddle.loadtest.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One run of h2load, by prior knowledge, on one thread and on this process's cores. */
public record H2load(double throughput, long requests, long bytes, long errors) {
  private static final Pattern SUMMARY =
      Pattern.compile(
          "(?s)(?<rate>[\\d.]+) req/s.* (?<good>\\d+) succeeded, (?<bad>\\d+) failed"
              + ".*traffic: \\S+ \\((?<bytes>\\d+)\\) total");

  public static H2load run(URI url, int connections, int streams, long seconds)
      throws IOException, InterruptedException {
    Process h2load =
        start("h2load", "-t1", "-c" + connections, "-m" + streams, "-D" + seconds, url.toString());
    String output = new String(h2load.getInputStream().readAllBytes(), UTF_8);
    Matcher summary = SUMMARY.matcher(output);
    if (h2load.waitFor() != 0 || !summary.find() || summary.group("good").equals("0")) {
      throw new IOException("h2load failed: " + output.strip());
    }
    return new H2load(
        Double.parseDouble(summary.group("rate")),
        Long.parseLong(summary.group("good")),
        Long.parseLong(summary.group("bytes")),
        Long.parseLong(summary.group("bad")));
  }

  private static Process start(String... command) throws IOException {
    try {
      return new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new IOException(
          "this benchmark needs h2load on the PATH (apt install nghttp2-client)", e);
    }
  }
}
