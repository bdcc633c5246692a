package dev.heddle.server.http.internal;

import java.nio.charset.StandardCharsets;

/** A checked Content-Type value, with its HTTP/1.1 header line encoded once. */
public final class ContentType {
  public static final ContentType TEXT = new ContentType("text/plain; charset=utf-8");
  public static final ContentType HTML = new ContentType("text/html; charset=utf-8");
  public static final ContentType JSON = new ContentType("application/json");

  private final String value;
  private final byte[] line;

  /** Takes a value that is known to be fit for a header. */
  public ContentType(String value) {
    this.value = value;
    this.line = ("Content-Type: " + value + "\r\n").getBytes(StandardCharsets.ISO_8859_1);
  }

  public String value() {
    return value;
  }

  /** The whole header line with its CRLF, to be copied and never changed. */
  public byte[] line() {
    return line;
  }
}
