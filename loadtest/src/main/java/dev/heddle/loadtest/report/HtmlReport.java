package dev.heddle.loadtest.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Renders a result as one page that needs no network: the data and the scripts are inside it. */
public final class HtmlReport {
  private static final String CHART_LIBRARY =
      "/META-INF/resources/webjars/echarts/5.3.1/dist/echarts.min.js";

  private HtmlReport() {}

  public static void write(Result result, Path file) throws IOException {
    Files.writeString(file, render(result));
  }

  static String render(Result result) throws IOException {
    // Without "<", no text in the result can end the script element. It goes in last, so that
    // none can pass for a placeholder either.
    String data = result.toJson().replace("<", "\\u003c");
    return resource("report.html")
        .replace("/*library*/", resource(CHART_LIBRARY))
        .replace("/*script*/", resource("report.js"))
        .replace("/*result*/", data);
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = HtmlReport.class.getResourceAsStream(name)) {
      return new String(Objects.requireNonNull(in, name).readAllBytes(), UTF_8);
    }
  }
}
