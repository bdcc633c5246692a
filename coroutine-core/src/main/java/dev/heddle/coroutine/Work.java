package dev.heddle.coroutine;

import org.jspecify.annotations.Nullable;

/**
 * Code with a result.
 *
 * @param <T> the result
 * @param <E> what it may throw
 */
@FunctionalInterface
public interface Work<T extends @Nullable Object, E extends Exception> {
  /** Runs the code. */
  T call() throws E;
}
