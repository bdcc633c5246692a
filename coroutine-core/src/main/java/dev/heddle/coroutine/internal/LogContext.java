package dev.heddle.coroutine.internal;

import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Carries SLF4J's MDC from one stack to another. Null stands for an empty one. */
final class LogContext {
  private LogContext() {}

  static @Nullable Map<String, String> capture() {
    return MDC.getCopyOfContextMap();
  }

  /** Changes this thread's MDC from what it is known to be to what is wanted. */
  static void replace(@Nullable Map<String, String> current, @Nullable Map<String, String> wanted) {
    if (Objects.equals(current, wanted)) {
      return;
    }
    if (wanted == null) {
      clear();
    } else {
      MDC.setContextMap(wanted);
    }
  }

  static void clear() {
    MDC.clear();
  }
}
