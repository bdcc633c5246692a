package dev.heddle.coroutine;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and writes sizes such as a stack budget the way people write them. */
public final class ByteSize {
  private static final Pattern SIZE =
      Pattern.compile("(\\d{1,19}(?:\\.\\d{1,19})?)\\s*(?:([kmgt])i?)?b?");
  private static final String UNITS = "KMGT";

  private ByteSize() {}

  /**
   * Parses {@code 4096}, {@code 512m}, {@code 512MB}, {@code 512Mi}, {@code 1.5 GiB} and the like,
   * in any letter case. Every unit is a power of 1,024, as in the JVM's flags and in Docker's.
   *
   * @throws IllegalArgumentException if the text is no size, or one too large for a {@code long}
   */
  public static long parse(String text) {
    Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      throw new IllegalArgumentException(
          '"' + text + "\" is not a size. Write it like 4096, 64k, 512MiB or 1.5g");
    }
    String unit = size.group(2);
    int power = unit == null ? 0 : UNITS.indexOf(unit.toUpperCase(Locale.ROOT)) + 1;
    BigDecimal bytes =
        new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
    if (unit == null && bytes.scale() > 0) {
      throw new IllegalArgumentException(
          '"' + text + "\" is a fraction of a byte. Add a unit, or leave out the point");
    }
    if (bytes.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw new IllegalArgumentException('"' + text + "\" is too large a size");
    }
    return bytes.longValue();
  }

  /** Formats a size with the largest unit that fits and at most one decimal: {@code 1.5 GiB}. */
  public static String format(long bytes) {
    int power = 0;
    while (power < UNITS.length() && bytes >> (10 * (power + 1)) > 0) {
      power++;
    }
    if (power == 0) {
      return bytes + " B";
    }
    BigDecimal scaled =
        BigDecimal.valueOf(bytes)
            .divide(BigDecimal.valueOf(1L << (10 * power)), 1, RoundingMode.HALF_UP);
    return scaled.stripTrailingZeros().toPlainString() + " " + UNITS.charAt(power - 1) + "iB";
  }
}
