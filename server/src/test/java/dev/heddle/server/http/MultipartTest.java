package dev.heddle.server.http;

import static dev.heddle.server.http.Calls.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class MultipartTest {
  private static final String UPLOAD =
      """
      preamble\r
      --b 1\r
      Content-Disposition: form-data; name=title\r
      \r
      Café\r
      --b 1 \t\r
      content-disposition: form-data; filename="C:\\tmp\\../é;\\"x.txt"; NAME="file"\r
      Content-Type: text/csv\r
      \r
      a\r
      --b\r
      \r
      --b 1--""";

  private static Body body(String text) {
    return request("POST", "/", "Content-Type", "Multipart/Form-Data; boundary=\"b 1\"")
        .body(text)
        .build()
        .body();
  }

  @Test
  void readsFieldsAndFiles() throws Exception {
    Multipart upload = body(UPLOAD).multipart();
    Part title = upload.next();
    assertThat(title.name()).isEqualTo("title");
    assertThat(title.filename()).isEmpty();
    assertThat(title.text()).isEqualTo("Café");
    Part file = upload.next();
    assertThat(file.name()).isEqualTo("file");
    assertThat(file.filename()).contains("é;\"x.txt");
    assertThat(file.contentType()).isEqualTo("text/csv");
    assertThat(file.text()).isEqualTo("a\r\n--b\r\n");
    assertThatThrownBy(title::text).hasMessageContaining("before asking for the next");
    assertThat(upload.next()).isNull();
    assertThat(upload.next()).isNull();
  }

  @Test
  void formTakesTheFieldsOnly() throws Exception {
    Parameters form = body(UPLOAD).form();
    assertThat(form.names()).containsExactly("title");
    assertThat(form.get("title")).isEqualTo("Café");
  }

  @Test
  void emptyPartNeedsNoBlankLineAndNamesMayBeAnyText() throws Exception {
    String part = "--b 1\r\nContent-Disposition: form-data; name=\"%s\"\r\n\r\n";
    Parameters form = body(part.formatted("上一") + part.formatted("b") + "\r\n--b 1--").form();
    assertThat(form.names()).containsExactly("上一", "b");
    assertThat(form.get("上一") + form.get("b")).isEmpty();
  }

  @Test
  void uploadCutAnywhereIs400() {
    for (int length = 0; length < UPLOAD.length(); length++) {
      Body cut = body(UPLOAD.substring(0, length));
      assertThatThrownBy(cut::form)
          .isInstanceOfSatisfying(HttpException.class, e -> assertThat(e.status()).isEqualTo(400));
    }
  }

  @Test
  void headersOfAPartAreBounded() {
    assertThatThrownBy(body("--b 1\r\n" + "A: b\r\n".repeat(10_000)).multipart()::next)
        .hasMessageContaining("too long");
  }

  @Test
  void largePartsSurviveAnyCutOfTheStream() throws Exception {
    Random random = new Random(6);
    String[] pieces = {"\r", "\n", "\r\n", "-", "\r\n--", "\r\n--boundar", "x".repeat(999)};
    for (int round = 0; round < 40; round++) {
      List<String> contents = new ArrayList<>();
      StringBuilder upload = new StringBuilder();
      for (int part = 0; part < 3; part++) {
        StringBuilder content = new StringBuilder();
        random.ints(random.nextInt(400), 0, pieces.length).forEach(i -> content.append(pieces[i]));
        contents.add(content.toString());
        upload
            .append("--boundary\r\nContent-Disposition: form-data; name=a\r\n\r\n")
            .append(content)
            .append("\r\n");
      }
      byte[] bytes = (upload + "--boundary--\r\n").getBytes(UTF_8);
      assertThat(
              FuzzTargets.readParts(bytes, "boundary", 1 + random.nextInt(1 << random.nextInt(16))))
          .isEqualTo(contents);
    }
  }
}
