package dev.heddle.coroutine;

import java.util.concurrent.CancellationException;

/**
 * Thrown by Heddle's waits in a cancelled task. Cancellation is a state: catching this does not
 * undo it, and the next wait throws again. Use {@link Coroutines#shielded} for cleanup that waits.
 */
public final class CancelledException extends CancellationException {
  private static final long serialVersionUID = 1;

  /** Creates one whose message says what was cancelled. */
  public CancelledException(String message) {
    super(message);
  }
}
