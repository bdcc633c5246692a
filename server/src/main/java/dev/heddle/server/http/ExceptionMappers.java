package dev.heddle.server.http;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An immutable table of exception mappers by class. */
final class ExceptionMappers {
  static final ExceptionMappers NONE = new ExceptionMappers(Map.of());

  private final Map<Class<?>, ExceptionMapper<Exception>> byClass;

  private ExceptionMappers(Map<Class<?>, ExceptionMapper<Exception>> byClass) {
    this.byClass = byClass;
  }

  <E extends Exception> ExceptionMappers with(Class<E> type, ExceptionMapper<? super E> mapper) {
    if (byClass.containsKey(type)) {
      throw new IllegalArgumentException("This router already has a mapper for " + type.getName());
    }
    ExceptionMapper<Exception> casting = (request, e) -> mapper.map(request, type.cast(e));
    return new ExceptionMappers(Map.of(type, casting)).over(this);
  }

  /** Both tables, with this one winning where they name the same class. */
  ExceptionMappers over(ExceptionMappers others) {
    Map<Class<?>, ExceptionMapper<Exception>> merged = new HashMap<>(others.byClass);
    merged.putAll(byClass);
    return new ExceptionMappers(Map.copyOf(merged));
  }

  /** The mapper for the nearest class of {@code failure}, up to and including {@code widest}. */
  @Nullable ExceptionMapper<Exception> find(Exception failure, Class<?> widest) {
    Class<?> type = failure.getClass();
    for (; type != null && widest.isAssignableFrom(type); type = type.getSuperclass()) {
      ExceptionMapper<Exception> mapper = byClass.get(type);
      if (mapper != null) {
        return mapper;
      }
    }
    return null;
  }
}
