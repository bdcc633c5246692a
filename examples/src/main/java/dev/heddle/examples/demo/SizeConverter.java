package dev.heddle.examples.demo;

import dev.heddle.coroutine.ByteSize;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a limit on memory: a size such as {@code 512m}, or {@code none}. */
final class SizeConverter implements ITypeConverter<Long> {
  @Override
  public Long convert(String text) {
    try {
      return text.strip().equalsIgnoreCase("none") ? Long.MAX_VALUE : ByteSize.parse(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
