package dev.heddle.loadtest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.loadtest.report.Result;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("once")
class MainTest {
  @TempDir Path folder;

  private final StringWriter output = new StringWriter();

  @Test
  void sendsTheRequestAsTypedAndWritesBothReports() throws Exception {
    AtomicReference<String> seen = new AtomicReference<>();
    try (ScriptedServer server =
        ScriptedServer.http(
            request -> {
              seen.set(request);
              return ScriptedServer.ok(request.substring(request.indexOf("\r\n\r\n") + 4));
            })) {
      String url = "localhost:" + server.address().getPort() + "/café?a=b";

      int status =
          load("http", url, "-X", "put", "-H", "Token:  secret", "--payload=1K", "--expect-echo");

      assertThat(status).as(output.toString()).isZero();
    }
    assertThat(seen.get())
        .startsWith("PUT /caf%C3%A9?a=b HTTP/1.1\r\n")
        .contains("Token: secret\r\n", "content-length: 1024\r\n");
    assertThat(Result.read(folder.resolve("http.json")).sections().get(0).measurements())
        .anyMatch(figure -> figure.metric().equals("p99.9 ms") && figure.median() > 0);
    assertThat(folder.resolve("http.json")).content().doesNotContain("secret");
    assertThat(folder.resolve("http.html")).isNotEmptyFile();
  }

  @Test
  void failsOnWrongRepliesAndStillReports() throws Exception {
    try (ScriptedServer server = ScriptedServer.http(request -> ScriptedServer.ok("no"))) {
      assertThat(load("http", server.url().toString(), "--expect-body=yes")).isEqualTo(1);
    }
    assertThat(output.toString()).containsPattern("FAILED .* x wrong reply");
    assertThat(Result.read(folder.resolve("http.json")).passed()).isFalse();
  }

  @Test
  void failsOnALatencyAboveTheGivenOne() throws Exception {
    try (ScriptedServer server = ScriptedServer.echo()) {
      assertThat(load("echo", "localhost:" + server.address().getPort(), "--max-p99=0.0001MS"))
          .isEqualTo(1);
    }
    assertThat(output.toString()).contains("PASSED   Every reply is right", "FAILED   p99");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "echo localhost                            | host:port",
        "echo localhost:PORT --payload=lots        | lots",
        "echo localhost:PORT --payload=0           | at least 1 byte",
        "echo localhost:PORT --pause=soon          | such as 500ms",
        "echo localhost:PORT --rate=5 --pause=1s   | give only one",
        "echo localhost:PORT --threads=0           | at least 1",
        "http https://localhost:PORT               | TLS",
        "http localhost:PORT -H nocolon            | Name: value",
        "http localhost:PORT --body=a --payload=1  | not both",
      })
  void namesWhatIsWrongWithAnArgument(String line, String message) throws Exception {
    try (ScriptedServer server = ScriptedServer.echo()) {
      String[] arguments = line.replace("PORT", "" + server.address().getPort()).split(" ");

      assertThat(load(arguments)).isEqualTo(2);
    }
    assertThat(output.toString().lines().findFirst().orElseThrow()).contains(message);
  }

  @Test
  void everyCommandHasHelp() {
    for (String command : Main.commandLine().getSubcommands().keySet()) {
      assertThat(run(List.of(command, "--help"))).isZero();
      assertThat(output.toString()).contains("Usage: loadtest " + command);
    }
  }

  private int load(String... arguments) {
    List<String> all = new ArrayList<>(List.of(arguments));
    all.addAll(List.of("-c2", "--ramp=0", "--warm-up=0", "--duration=0.7s", "--out=" + folder));
    return run(all);
  }

  private int run(List<String> arguments) {
    PrintWriter terminal = new PrintWriter(output, true);
    return Main.commandLine()
        .setOut(terminal)
        .setErr(terminal)
        .execute(arguments.toArray(String[]::new));
  }
}
