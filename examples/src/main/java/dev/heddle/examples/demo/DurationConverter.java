package dev.heddle.examples.demo;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads {@code 500ms}, {@code 1.5 s}, {@code 1m30s}, {@code PT20S}, or a bare number of seconds.
 */
final class DurationConverter implements ITypeConverter<Duration> {
  private static final Pattern TERM = Pattern.compile("\\G(\\d{1,9}(?:\\.\\d{1,9})?) *([a-z]+) *");

  @Override
  public Duration convert(String text) {
    String typed = text.strip().toLowerCase(Locale.ROOT);
    try {
      if (typed.startsWith("p")) {
        return Duration.parse(typed);
      }
      return sum(typed.matches("[0-9.]+") ? typed + "s" : typed);
    } catch (DateTimeParseException | IllegalArgumentException | ArithmeticException e) {
      throw new TypeConversionException(
          '"' + text + "\" is not a duration. Write it like 500ms, 20s or 1m30s");
    }
  }

  private static Duration sum(String terms) {
    BigDecimal millis = BigDecimal.ZERO;
    int end = 0;
    for (Matcher term = TERM.matcher(terms); term.find(); end = term.end()) {
      BigDecimal unit = BigDecimal.valueOf(unit(term.group(2)).toMillis());
      millis = millis.add(new BigDecimal(term.group(1)).multiply(unit));
    }
    if (end == 0 || end < terms.length()) {
      throw new IllegalArgumentException("Not numbers with units");
    }
    return Duration.ofNanos(millis.movePointRight(6).toBigInteger().longValueExact());
  }

  private static Duration unit(String name) {
    return switch (name) {
      case "ms", "msec", "millis", "millisecond", "milliseconds" -> Duration.ofMillis(1);
      case "s", "sec", "secs", "second", "seconds" -> Duration.ofSeconds(1);
      case "m", "min", "mins", "minute", "minutes" -> Duration.ofMinutes(1);
      case "h", "hr", "hour", "hours" -> Duration.ofHours(1);
      case "d", "day", "days" -> Duration.ofDays(1);
      default -> throw new IllegalArgumentException("Unknown unit");
    };
  }
}
