package dev.heddle.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the fuzz targets on seeded input that is made of each grammar's own pieces. */
@Tag("once")
class FuzzTargetsTest {
  private interface Target {
    void test(byte[] input) throws Exception;
  }

  private static void run(Target target, String start, int maxPieces, String... pieces) {
    Random random = new Random(42);
    for (int round = 0; round < 3000; round++) {
      StringBuilder input = new StringBuilder(start);
      random
          .ints(random.nextInt(maxPieces), 0, pieces.length)
          .forEach(i -> input.append(pieces[i]));
      assertThatCode(() -> target.test(input.toString().getBytes(ISO_8859_1)))
          .as("%s", input)
          .doesNotThrowAnyException();
    }
  }

  @Test
  void paths() {
    run(
        FuzzTargets.Paths::fuzzerTestOneInput,
        "/",
        10,
        "/",
        "/",
        ".",
        "a",
        "%2e",
        "%2F",
        "%25",
        "%",
        "?",
        "#",
        "%C3%A9",
        "2F");
  }

  @Test
  void patterns() {
    run(
        FuzzTargets.Patterns::fuzzerTestOneInput,
        "/a/b\n/",
        12,
        "\n/",
        "\n/",
        "a/",
        "a/",
        "b/",
        "{x}/",
        "{y}/",
        "*\n/a/b/");
  }

  @Test
  void headerValues() {
    run(
        FuzzTargets.HeaderValues::fuzzerTestOneInput,
        "bytes=",
        6,
        "-",
        "-",
        "0",
        "9",
        "9223372036854775807",
        ",",
        " ",
        ";q=",
        "\"",
        "\\");
  }

  @Test
  void uploads() {
    run(
        FuzzTargets.Uploads::fuzzerTestOneInput,
        "",
        12,
        "\r\n",
        "\r\n\r\n",
        "\r\n--b",
        "--",
        "x",
        "\r",
        "; filename=\"",
        "../",
        "\r\nContent-Disposition:;name=b");
  }

  @Test
  void sizes() {
    run(
        FuzzTargets.Sizes::fuzzerTestOneInput,
        "",
        6,
        "0",
        "1",
        "999999999",
        ".",
        " ",
        "k",
        "T",
        "i",
        "B",
        "-");
  }
}
