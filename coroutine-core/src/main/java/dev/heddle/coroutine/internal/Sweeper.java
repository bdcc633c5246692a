package dev.heddle.coroutine.internal;

import java.util.ArrayDeque;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.TimeUnit;

/**
 * Gives dirty pages back to the kernel, and notes high-water marks on the way. A stack that has not
 * run for a whole sweep is trimmed fully; a busy one now and then, or at once when memory is short.
 */
final class Sweeper {
  private static final long INTERVAL = TimeUnit.SECONDS.toNanos(2);
  private static final int SWEEPS_PER_BUSY_TRIM = 4;
  private static final long BUSY_TOLERANCE_BYTES = 32 << 10;
  private static final long PRESSED_TOLERANCE_BYTES = 8 << 10;
  private static final long KERNEL_BYTES_PER_STACK = 32 << 10;
  private static final long SHORTEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(10);
  private static final int STACKS_PER_STEP = 64;

  /** About how fast page faults can dirty memory, in bytes per nanosecond and core. */
  private static final long DIRTYING_RATE = 2L * Runtime.getRuntime().availableProcessors();

  final long intervalNanos;
  private final Pool pool;
  private final boolean trimming;
  private final long memoryLimit;
  private final Queue<Worker> unvisited = new ArrayDeque<>();
  private long nextSweep = System.nanoTime();
  private long nextMemoryCheck = nextSweep;
  private boolean pressed;

  Sweeper(Pool pool, PoolSettings settings, long memoryLimit) {
    this.pool = pool;
    this.memoryLimit = memoryLimit;
    trimming = settings.trimming;
    intervalNanos = Math.min(INTERVAL, settings.idleTimeout.toNanos() / 2);
  }

  /** Does a little work, so that growth never waits long. Returns the time until there is more. */
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the keeper writes it.
  long step(long now) {
    boolean overcommitted = trimming && isOvercommitted();
    if (overcommitted && now - nextMemoryCheck >= 0) {
      checkMemory(now);
    }
    if (unvisited.isEmpty() && now - nextSweep >= 0) {
      nextSweep = now + intervalNanos;
      pool.sweeps++;
      beginSweep();
    }
    for (int i = 0; i < STACKS_PER_STEP && !unvisited.isEmpty(); i++) {
      visit(unvisited.remove());
    }
    if (!unvisited.isEmpty()) {
      return 0;
    }
    pressed = false;
    return overcommitted ? Math.min(nextSweep - now, nextMemoryCheck - now) : nextSweep - now;
  }

  /** Whether the stacks would pass the budget if all of them dirtied their reserves. */
  private boolean isOvercommitted() {
    synchronized (pool.lock) {
      Budget budget = pool.budget;
      return budget.liveBytes + budget.liveStacks * pool.engine.reserveBytes() > budget.bytes;
    }
  }

  private void checkMemory(long now) {
    long kernelBytes;
    synchronized (pool.lock) {
      kernelBytes = pool.budget.liveStacks * KERNEL_BYTES_PER_STACK;
    }
    // Where it cannot be read, as when descriptors have run out, assume the worst, but not often.
    OptionalLong resident = MachineLimits.residentBytes();
    long slack = memoryLimit - memoryLimit / 6 - kernelBytes - resident.orElse(memoryLimit);
    nextMemoryCheck =
        now
            + (resident.isEmpty()
                ? intervalNanos
                : Math.max(SHORTEST_PAUSE, slack / DIRTYING_RATE));
    if (slack <= 0 && !pressed) {
      pressed = true;
      beginSweep();
    }
  }

  private void beginSweep() {
    unvisited.clear();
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
      if (pressed || pool.sweeps % SWEEPS_PER_BUSY_TRIM == 0) {
        long tolerance = pressed ? PRESSED_TOLERANCE_BYTES : BUSY_TOLERANCE_BYTES;
        measure(worker, trimming ? tolerance : Long.MAX_VALUE);
      }
    } else if (!worker.trimmed) {
      worker.trimmed = measure(worker, trimming ? -1 : Long.MAX_VALUE);
      showIfIdle(worker);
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
