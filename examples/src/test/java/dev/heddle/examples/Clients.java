package dev.heddle.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Two real HTTP clients, each giving the status and the body, as in {@code 200 OK}. */
public final class Clients {
  private static final HttpClient JDK = HttpClient.newHttpClient();

  private Clients() {}

  /** Leaves the client's defaults alone, so it offers an upgrade to HTTP/2 as users' clients do. */
  public static String jdk(int port, String method, String target, String body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + target))
            .header("Content-Type", "application/x-www-form-urlencoded")
            .method(
                method, body.isEmpty() ? BodyPublishers.noBody() : BodyPublishers.ofString(body))
            .build();
    HttpResponse<String> response = JDK.send(request, BodyHandlers.ofString());
    return response.statusCode() + " " + response.body();
  }

  public static String curl(int port, String method, String target, String body) throws Exception {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .anyMatch(folder -> Files.isExecutable(Path.of(folder, "curl"))),
        "needs curl");
    Path upload = Files.writeString(Files.createTempFile("heddle-upload", ""), body);
    try {
      List<String> command =
          new ArrayList<>(
              List.of(
                  "curl",
                  "-q",
                  "-sS",
                  "--noproxy",
                  "*",
                  "-m",
                  "30",
                  "-w",
                  "%{http_code}",
                  "-X",
                  method));
      if (!body.isEmpty()) {
        command.addAll(List.of("--data-binary", "@" + upload));
      }
      command.add("http://127.0.0.1:" + port + target);
      Process curl = new ProcessBuilder(command).redirectErrorStream(true).start();
      String output = new String(curl.getInputStream().readAllBytes(), UTF_8);
      assertThat(curl.waitFor()).as("curl's exit status").isZero();
      int split = output.length() - 3;
      return output.substring(split) + " " + output.substring(0, split);
    } finally {
      Files.delete(upload);
    }
  }
}
