package dev.heddle.coroutine.internal;

import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.MDC;

/** Carries SLF4J's MDC from one stack to another. Null stands for an empty one. */
final class LogContext {
  private static final String TASK_ID = "taskId";
  private static final String REQUEST_ID = "requestId";

  private LogContext() {}

  static @Nullable Map<String, String> capture() {
    return MDC.getCopyOfContextMap();
  }

  /** Changes this thread's MDC from what it is known to be to what is wanted. */
  static void replace(@Nullable Map<String, String> current, @Nullable Map<String, String> wanted) {
    if (!Objects.equals(current, wanted)) {
      reset(wanted);
    }
  }

  /** Gives a stack's thread the MDC of its new task, in place of whatever the last one left. */
  static void begin(TaskRun<?> task) {
    Map<String, String> inherited = task.logContext;
    if (!task.loop.group.logIds) {
      reset(inherited);
      return;
    }
    String id = Long.toString(task.id());
    if (inherited != null) {
      MDC.setContextMap(inherited);
      MDC.put(TASK_ID, id);
    } else if (task.onEnd instanceof ServesPeer) {
      MDC.setContextMap(Map.of(TASK_ID, id, REQUEST_ID, id));
    } else {
      MDC.setContextMap(Map.of(TASK_ID, id));
    }
  }

  static void reset(@Nullable Map<String, String> wanted) {
    if (wanted == null) {
      MDC.clear();
    } else {
      MDC.setContextMap(wanted);
    }
  }
}
