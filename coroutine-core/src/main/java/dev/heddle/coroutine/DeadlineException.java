package dev.heddle.coroutine;

/** Thrown by {@link Coroutines#withTimeout} when its body did not end in time. */
public final class DeadlineException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Creates one whose message says how long was allowed. */
  public DeadlineException(String message) {
    super(message);
  }
}
