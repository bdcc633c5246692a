package dev.heddle.coroutine.internal;

/** Passes a failure from one stack to another unchanged. */
final class Failures {
  private Failures() {}

  /** Throws the failure, checked or not. The result only lets callers write {@code throw}. */
  @SuppressWarnings("unchecked")
  static <E extends Throwable> RuntimeException rethrow(Throwable failure) throws E {
    throw (E) failure;
  }
}
