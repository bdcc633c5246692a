package dev.heddle.coroutine.internal;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** A platform or virtual thread that Heddle did not start. An interrupt is its cancellation. */
final class PlainThread extends Strand {
  private final Thread thread = Thread.currentThread();

  @Override
  public @Nullable Loop loop() {
    return null;
  }

  @Override
  public boolean isCancelled() {
    return super.isCancelled() || (thread.isInterrupted() && !scope.isShielded());
  }

  @Override
  void moveOutermost(Move move, long nanos) {
    if (move == Move.PARK) {
      park(this, nanos, scope.isShielded());
    } else if (move == Move.YIELD) {
      Thread.yield();
    }
  }

  static void park(Strand strand, long nanos, boolean throughInterrupt) {
    boolean interrupted = throughInterrupt && Thread.interrupted();
    if (nanos == Waiter.FOREVER) {
      LockSupport.park(strand.waitSubject);
    } else {
      LockSupport.parkNanos(strand.waitSubject, nanos);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  void unpark() {
    LockSupport.unpark(thread);
  }

  @Override
  public String toString() {
    return "Thread " + thread.getName();
  }
}
