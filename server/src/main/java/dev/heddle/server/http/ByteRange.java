package dev.heddle.server.http;

import dev.heddle.server.http.internal.HeaderSyntax;
import java.math.BigInteger;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The part of a file that a Range header asks for (RFC 9110, section 14). */
record ByteRange(long start, long length) {
  private static final Pattern RANGE = Pattern.compile("([0-9]{0,64})-([0-9]{0,64})");

  /**
   * Returns the range, cut to the size, or null if the header is to be ignored: it is malformed, in
   * another unit, or has several ranges. A length of 0 means that it cannot be satisfied.
   */
  static @Nullable ByteRange parse(String header, long size) {
    if (!header.regionMatches(true, 0, "bytes=", 0, 6) || size == 0) {
      return null;
    }
    List<String> ranges = HeaderSyntax.members(List.of(header.substring(6)));
    Matcher range = RANGE.matcher(ranges.size() == 1 ? ranges.get(0) : "");
    if (!range.matches() || range.group().equals("-")) {
      return null;
    }
    long last = range.group(2).isEmpty() ? Long.MAX_VALUE : saturated(range.group(2));
    if (range.group(1).isEmpty()) {
      long length = Math.min(last, size);
      return new ByteRange(size - length, length);
    }
    long first = saturated(range.group(1));
    if (last < first) {
      return null;
    }
    return first >= size
        ? new ByteRange(size, 0)
        : new ByteRange(first, Math.min(last, size - 1) - first + 1);
  }

  private static long saturated(String digits) {
    return new BigInteger(digits).min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
  }
}
