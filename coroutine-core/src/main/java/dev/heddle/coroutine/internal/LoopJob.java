package dev.heddle.coroutine.internal;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** Reusable work for a loop's own stack. It must not run user code, log or wait. */
public abstract class LoopJob {
  private static final AtomicIntegerFieldUpdater<LoopJob> POSTED =
      AtomicIntegerFieldUpdater.newUpdater(LoopJob.class, "posted");

  @SuppressWarnings("UnusedVariable") // Read through POSTED.
  private volatile int posted;

  @Nullable LoopJob nextPosted;

  protected abstract void run();

  final boolean markPosted() {
    return POSTED.getAndSet(this, 1) == 0;
  }

  /** A post that comes after this runs the job again; one that came before is seen by this run. */
  final void clearPosted() {
    posted = 0;
  }
}
