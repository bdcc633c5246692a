package dev.heddle.coroutine;

/** The time that a scheduler's sleeps and timeouts go by. Loops call it, so it must not block. */
@FunctionalInterface
public interface SchedulerClock {
  /** Returns the clock of {@link System#nanoTime}. */
  static SchedulerClock system() {
    return System::nanoTime;
  }

  /** Returns nanoseconds since any fixed moment. It never goes back. */
  long nanoTime();

  /** Asks a clock that can jump ahead of real time to run the listener after each jump. */
  default void addJumpListener(Runnable listener) {}

  /** Undoes {@link #addJumpListener}. */
  default void removeJumpListener(Runnable listener) {}
}
