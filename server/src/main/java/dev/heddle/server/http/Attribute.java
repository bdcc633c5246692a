package dev.heddle.server.http;

import java.util.Objects;

/**
 * A typed key for a value that middleware leaves on a {@link Request}. Keys are equal only to
 * themselves, so keep each in a constant.
 *
 * @param <T> the type of the value
 */
public final class Attribute<T> {
  private final String name;

  private Attribute(String name) {
    this.name = name;
  }

  /** Creates a key. Its name is for messages only. */
  public static <T> Attribute<T> of(String name) {
    return new Attribute<>(Objects.requireNonNull(name, "name"));
  }

  @SuppressWarnings("unchecked") // Request.setAttribute stores only a T under this key.
  T cast(Object value) {
    return (T) value;
  }

  @Override
  public String toString() {
    return name;
  }
}
