package dev.heddle.loadtest.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One run of wrk or h2load, on one thread and on this process's cores. */
public record ToolRun(double throughput, long requests, long bytes, long errors) {
  private static final Pattern H2LOAD_SUMMARY =
      Pattern.compile(
          "(?s)(?<rate>[\\d.]+) req/s.* (?<good>\\d+) succeeded, (?<bad>\\d+) failed"
              + ".*traffic: \\S+ \\((?<bytes>\\d+)\\) total");

  /** What summary.lua prints. */
  record WrkSummary(long micros, long requests, long bytes, long errors) {}

  public static ToolRun wrk(URI url, int connections, long seconds)
      throws IOException, InterruptedException {
    Path script = Files.createTempFile("heddle-wrk", ".lua");
    try (InputStream source = ToolRun.class.getResourceAsStream("summary.lua")) {
      Files.write(script, Objects.requireNonNull(source).readAllBytes());
      String output =
          run("wrk", "wrk", "-t1", "-c" + connections, "-d" + seconds, "-s" + script, "" + url);
      if (!output.contains("{")) {
        throw new IOException("wrk failed: " + output.strip());
      }
      WrkSummary sum =
          new ObjectMapper().readValue(output.substring(output.lastIndexOf('{')), WrkSummary.class);
      return new ToolRun(sum.requests * 1e6 / sum.micros, sum.requests, sum.bytes, sum.errors);
    } finally {
      Files.delete(script);
    }
  }

  /** HTTP/2 by prior knowledge. */
  public static ToolRun h2load(URI url, int connections, int streams, long seconds)
      throws IOException, InterruptedException {
    String[] command = {
      "h2load", "-t1", "-c" + connections, "-m" + streams, "-D" + seconds, "" + url
    };
    String output = run("nghttp2-client", command);
    Matcher summary = H2LOAD_SUMMARY.matcher(output);
    if (!summary.find() || summary.group("good").equals("0")) {
      throw new IOException("h2load failed: " + output.strip());
    }
    return new ToolRun(
        Double.parseDouble(summary.group("rate")),
        Long.parseLong(summary.group("good")),
        Long.parseLong(summary.group("bytes")),
        Long.parseLong(summary.group("bad")));
  }

  private static String run(String aptPackage, String... command)
      throws IOException, InterruptedException {
    Process tool;
    try {
      tool = new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      throw new IOException(
          "this benchmark needs %s on the PATH (apt install %s)".formatted(command[0], aptPackage),
          e);
    }
    String output = new String(tool.getInputStream().readAllBytes(), UTF_8);
    if (tool.waitFor() != 0) {
      throw new IOException(command[0] + " failed: " + output.strip());
    }
    return output;
  }
}
