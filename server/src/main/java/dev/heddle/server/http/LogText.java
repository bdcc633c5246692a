package dev.heddle.server.http;

/** Makes a client's text fit for one quoted field of a log line. */
final class LogText {
  private static final int MAX_LENGTH = 2048;

  private LogText() {}

  static String escape(String text) {
    int length = Math.min(text.length(), MAX_LENGTH);
    StringBuilder escaped = new StringBuilder(length);
    for (int i = 0; i < length; i++) {
      char c = text.charAt(i);
      if (c < ' ' || c >= 0x7f || c == '"' || c == '\\') {
        escaped.append((c > 0xff ? "\\u%04x" : "\\x%02x").formatted((int) c));
      } else {
        escaped.append(c);
      }
    }
    return length < text.length() ? escaped + "..." : escaped.toString();
  }
}
