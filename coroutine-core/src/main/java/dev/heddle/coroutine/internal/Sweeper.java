package dev.heddle.coroutine.internal;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/**
 * Gives dirty pages back to the kernel, and notes high-water marks on the way. A stack that has not
 * run for a whole sweep is trimmed fully. A busy one is trimmed now and then, or in an extra sweep
 * when the {@link MemoryWatch} asks for one.
 */
final class Sweeper {
  private static final long INTERVAL = TimeUnit.SECONDS.toNanos(2);
  private static final int SWEEPS_PER_BUSY_TRIM = 4;
  private static final long BUSY_TOLERANCE_BYTES = 16 << 10;
  private static final int STACKS_PER_STEP = 256;
  private static final int THREAD_CHANGES_PER_TRIM = 256;

  final long intervalNanos;
  private final Pool pool;
  private final boolean trimming;
  private final MemoryWatch memory;
  private final Queue<Worker> unvisited = new ArrayDeque<>();
  private long nextSweep = System.nanoTime();
  private boolean extraSweep;
  private boolean trimBusy;
  private int threadChanges;

  Sweeper(Pool pool, PoolSettings settings, long memoryLimit) {
    this.pool = pool;
    memory = new MemoryWatch(pool, memoryLimit);
    trimming = settings.trimming;
    intervalNanos = Math.min(INTERVAL, settings.idleTimeout.toNanos() / 2);
  }

  void countThreadChange() {
    threadChanges++;
  }

  /** Does a little work, so that growth never waits long. Returns the time until there is more. */
  long step(long now) {
    boolean asked = trimming && (unvisited.isEmpty() || !trimBusy) && memory.wantsSweep(now);
    if (unvisited.isEmpty() && (asked || now - nextSweep >= 0)) {
      beginSweep(now);
    }
    trimBusy |= asked;
    for (int i = 0; i < STACKS_PER_STEP && !unvisited.isEmpty(); i++) {
      visit(unvisited.remove());
    }
    if (extraSweep) {
      memory.spent(System.nanoTime() - now);
    }
    if (!unvisited.isEmpty()) {
      return 0;
    }
    extraSweep = false;
    return trimming ? Math.min(nextSweep - now, memory.untilNextLook(now)) : nextSweep - now;
  }

  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the keeper writes it.
  private void beginSweep(long now) {
    extraSweep = now - nextSweep < 0;
    if (!extraSweep) {
      nextSweep = now + intervalNanos;
      pool.sweeps++;
      if (trimming && threadChanges >= THREAD_CHANGES_PER_TRIM) {
        threadChanges = 0;
        pool.engine.trimThreadMemory();
      }
    }
    trimBusy = pool.sweeps % SWEEPS_PER_BUSY_TRIM == 0;
    synchronized (pool.lock) {
      unvisited.addAll(pool.workers);
    }
  }

  private void visit(Worker worker) {
    if (worker.retired) {
      return;
    }
    if (worker.occupant instanceof BareCoroutine coroutine) {
      coroutine.warnIfDropped();
    }
    if (worker.ranSinceSweep) {
      worker.ranSinceSweep = false;
      worker.trimmed = false;
      worker.unexamined = true;
      worker.lastRanInSweep = pool.sweeps;
    }
    if (!worker.trimmed && pool.sweeps > worker.lastRanInSweep && !extraSweep) {
      worker.trimmed = measure(worker, trimming ? -1 : Long.MAX_VALUE);
      worker.unexamined = !worker.trimmed;
      showIfIdle(worker);
    } else if (trimBusy && worker.unexamined) {
      worker.unexamined = !measure(worker, trimming ? BUSY_TOLERANCE_BYTES : Long.MAX_VALUE);
    }
  }

  /** Renaming costs a call into the JVM, so an idle stack loses its task's name only here. */
  private void showIfIdle(Worker worker) {
    if (worker.occupant != null) {
      return;
    }
    synchronized (pool.lock) {
      if (worker.shelved) {
        worker.thread().setName(Worker.IDLE_NAME);
      }
    }
  }

  /** Trims if more than the tolerance is dirty. Returns false if the stack was running. */
  boolean measure(Worker worker, long toleratedBytes) {
    Site site = worker.lastSite;
    boolean alone = !worker.usedByOtherSites;
    long depth;
    try {
      depth = worker.stack().trim(toleratedBytes);
    } catch (RuntimeException e) {
      pool.reportOnce(e);
      return true;
    }
    if (depth > 0 && site != null && site == worker.lastSite) {
      if (alone && !worker.usedByOtherSites) {
        site.recordDepth(depth);
      } else if (toleratedBytes < 0) {
        worker.usedByOtherSites = false;
      }
    }
    return depth > 0;
  }
}
