package dev.heddle.coroutine.internal;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Drives the loops of a closed scheduler on one daemon thread, so that tasks which outlasted the
 * close can still wait, run their cleanup and end. With no carriers left, they all run at home.
 */
final class Leftovers implements LoopDriver {
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

  private final Thread thread;

  private Leftovers(LoopGroup group, Runnable afterLastTask) {
    thread = Threads.daemon("heddle-leftovers", () -> drive(group, afterLastTask));
  }

  static void adopt(LoopGroup group, Runnable afterLastTask) {
    new Leftovers(group, afterLastTask).thread.start();
  }

  private void drive(LoopGroup group, Runnable afterLastTask) {
    for (int i = 0; i < group.loopCount(); i++) {
      group.loop(i).replaceDriver(this);
    }
    while (group.liveTaskCount() > 0) {
      for (int i = 0; i < group.loopCount(); i++) {
        group.loop(i).turn();
      }
      LockSupport.parkNanos(this, POLL_NANOS);
    }
    afterLastTask.run();
  }

  @Override
  public void requestTurn() {
    LockSupport.unpark(thread);
  }

  @Override
  public void requestTurnIn(long nanos) {
    if (nanos == 0) {
      requestTurn();
    }
  }
}
