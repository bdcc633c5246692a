package dev.heddle.coroutine;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** A clock for tests, which moves only when told to. */
public final class ManualClock implements SchedulerClock {
  private final AtomicLong now = new AtomicLong();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();

  /** Creates one that stands at zero. */
  public ManualClock() {}

  /**
   * Moves the time on, without waiting for the tasks that this wakes. A sleep counts from when it
   * begins, so first wait until the task is {@link Task.State#WAITING}.
   */
  public void advance(Duration duration) {
    if (duration.isNegative()) {
      throw new IllegalArgumentException("A clock cannot go back, as by " + duration);
    }
    now.addAndGet(duration.toNanos());
    listeners.forEach(Runnable::run);
  }

  @Override
  public long nanoTime() {
    return now.get();
  }

  @Override
  public void addJumpListener(Runnable listener) {
    listeners.add(listener);
  }

  @Override
  public void removeJumpListener(Runnable listener) {
    listeners.remove(listener);
  }
}
