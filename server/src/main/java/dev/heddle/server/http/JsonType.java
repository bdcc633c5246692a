package dev.heddle.server.http;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;

/**
 * Names a generic type for {@link Body#json(JsonType)}, as in {@code new JsonType<List<Order>>()
 * {}}.
 *
 * @param <T> the type to read
 */
public abstract class JsonType<T> {
  private final Type type;

  /**
   * Captures the type argument of a direct subclass.
   *
   * @throws IllegalArgumentException if there is none, or it is a type variable
   */
  protected JsonType() {
    if (!(getClass().getGenericSuperclass() instanceof ParameterizedType parent)
        || parent.getRawType() != JsonType.class
        || parent.getActualTypeArguments()[0] instanceof TypeVariable) {
      throw new IllegalArgumentException(
          "Spell the type out, as in new JsonType<List<Order>>() {}");
    }
    type = parent.getActualTypeArguments()[0];
  }

  final Type type() {
    return type;
  }

  @SuppressWarnings("unchecked") // A codec returns a value of the type that it was given.
  final T cast(Object value) {
    return (T) value;
  }
}
