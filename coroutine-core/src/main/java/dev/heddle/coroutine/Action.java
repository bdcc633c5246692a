package dev.heddle.coroutine;

/**
 * Code with no result.
 *
 * @param <E> what it may throw
 */
@FunctionalInterface
public interface Action<E extends Exception> {
  /** Runs the code. */
  void run() throws E;
}
