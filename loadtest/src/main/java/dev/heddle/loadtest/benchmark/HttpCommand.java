package dev.heddle.loadtest.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.heddle.loadtest.generator.HttpTarget;
import dev.heddle.loadtest.generator.Target;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "http", description = "Load an HTTP/1.1 server of yours.")
@SuppressWarnings("NullAway.Init") // Picocli fills the fields.
public final class HttpCommand extends LoadCommand {
  @Parameters(paramLabel = "URL", description = "As in http://localhost:8080/plaintext.")
  String url;

  @Option(
      names = {"-X", "--method"},
      paramLabel = "METHOD",
      description = "GET by default, or POST if there is a body.")
  @Nullable String method;

  @Option(
      names = {"-H", "--header"},
      paramLabel = "'NAME: VALUE'",
      showDefaultValue = Visibility.NEVER,
      description = "A request header. Repeatable.")
  List<String> headers = new ArrayList<>();

  @Option(
      names = "--payload",
      paramLabel = "SIZE",
      converter = Size.class,
      description = "Send a body of this many random bytes.")
  @Nullable Long payload;

  @Option(names = "--body", paramLabel = "TEXT", description = "Send this body.")
  @Nullable String body;

  @Option(names = "--expect-status", paramLabel = "CODE", description = "The right status.")
  int expectedStatus = 200;

  @Option(names = "--expect-body", paramLabel = "TEXT", description = "The right body.")
  @Nullable String expectedBody;

  @Option(names = "--expect-echo", description = "The right body is the one that was sent.")
  boolean expectEcho;

  @Override
  Target target() {
    if (payload != null && body != null) {
      throw new IllegalArgumentException("give --payload or --body, not both");
    }
    if (expectEcho && expectedBody != null) {
      throw new IllegalArgumentException("give --expect-echo or --expect-body, not both");
    }
    byte[] sent = requestBody();
    byte[] expected = expectedBody == null ? null : expectedBody.getBytes(UTF_8);
    String usualMethod = sent.length == 0 ? "GET" : "POST";
    return new HttpTarget(
        method == null ? usualMethod : method.toUpperCase(Locale.ROOT),
        URI.create(url.contains("://") ? url.strip() : "http://" + url.strip()),
        headers.stream().map(HttpCommand::parseHeader).toList(),
        sent,
        expectedStatus,
        expectEcho ? sent : expected);
  }

  @Override
  String targetName() {
    return url;
  }

  private byte[] requestBody() {
    if (body != null) {
      return body.getBytes(UTF_8);
    }
    byte[] noise = new byte[payload == null ? 0 : checkedPayload(payload)];
    new SplittableRandom(noise.length).nextBytes(noise);
    return noise;
  }

  private static Map.Entry<String, String> parseHeader(String header) {
    String[] parts = header.split(":", 2);
    if (parts.length < 2) {
      throw new IllegalArgumentException("'" + header + "' is not of the form 'Name: value'");
    }
    return Map.entry(parts[0].strip(), parts[1].strip());
  }
}
