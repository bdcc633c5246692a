package dev.heddle.server.testing;

import java.nio.charset.StandardCharsets;
import java.util.Map;

/** An HTTP response as it was on the wire. Header names ignore case. */
public record Reply(int status, Map<String, String> headers, byte[] body) {
  /** The header's value, or null. */
  public String header(String name) {
    return headers.get(name);
  }

  public String text() {
    return new String(body, StandardCharsets.UTF_8);
  }

  /** The status and the body, such as {@code 200 Hello}. */
  @Override
  public String toString() {
    return status + " " + text();
  }
}
