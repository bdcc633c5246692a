package dev.heddle.coroutine;

import java.util.concurrent.Callable;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Starts tasks. A task begins with its spawner's task-locals, MDC and context class loader.
 * Spawning throws {@link RejectedExecutionException} once the scheduler is closed or has too many
 * tasks.
 */
public interface TaskSpawner {
  /** Starts a task. */
  <T extends @Nullable Object> Task<T> spawn(TaskOptions options, Callable<T> body);

  /** Starts a task with no result. */
  Task<@Nullable Void> spawn(TaskOptions options, Action<?> body);

  /** Starts a task of the {@link StackClass#STANDARD} class. */
  default <T extends @Nullable Object> Task<T> spawn(Callable<T> body) {
    return spawn(TaskOptions.defaults(), body);
  }

  /** Starts a task of the {@link StackClass#STANDARD} class, with no result. */
  default Task<@Nullable Void> spawn(Action<?> body) {
    return spawn(TaskOptions.defaults(), body);
  }

  /** Starts a task of the given class. */
  default <T extends @Nullable Object> Task<T> spawn(StackClass stackClass, Callable<T> body) {
    return spawn(TaskOptions.defaults().withStackClass(stackClass), body);
  }

  /** Starts a task of the given class, with no result. */
  default Task<@Nullable Void> spawn(StackClass stackClass, Action<?> body) {
    return spawn(TaskOptions.defaults().withStackClass(stackClass), body);
  }
}
