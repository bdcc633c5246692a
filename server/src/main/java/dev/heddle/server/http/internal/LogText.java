package dev.heddle.server.http.internal;

import java.util.Arrays;

/** Keeps a client from forging or flooding a log. */
public final class LogText {
  private static final int MAX_LENGTH = 2048;
  private static final int OVERFLOW_FRAMES = 32;

  private LogText() {}

  /** Makes text fit for one quoted field of a log line. */
  public static String escape(String text) {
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

  /** Replaces line breaks and other control characters with spaces. */
  public static String oneLine(String text) {
    StringBuilder line = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      line.append(Character.isISOControl(c) ? ' ' : c);
    }
    return line.toString();
  }

  /** Keeps the top frames, which show the recursion, and drops the thousand below them. */
  public static void shortenTrace(StackOverflowError overflow) {
    StackTraceElement[] frames = overflow.getStackTrace();
    overflow.setStackTrace(Arrays.copyOf(frames, Math.min(frames.length, OVERFLOW_FRAMES)));
  }
}
