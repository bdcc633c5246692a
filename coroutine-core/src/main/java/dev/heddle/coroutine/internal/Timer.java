package dev.heddle.coroutine.internal;

/** Something that a loop does at a time on its scheduler's clock. */
abstract class Timer {
  static final int UNQUEUED = -1;

  // Guarded by the TimerQueue.
  long due;
  int position = UNQUEUED;

  /** Runs on the loop's own stack: no user code, no logging. */
  abstract void fire();
}
