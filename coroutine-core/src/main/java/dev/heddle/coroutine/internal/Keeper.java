package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.StackAllocation;
import dev.heddle.coroutine.StackBudgetException;
import dev.heddle.coroutine.internal.StackRequest.Claim;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The thread that grows and shrinks a pool, one step at a time. It lives while the pool has stacks
 * or users. Tasks wait for it, so like a loop it never logs by itself.
 */
final class Keeper {
  private static final long POLL_WHILE_WAITING = TimeUnit.MILLISECONDS.toNanos(1);
  private static final long PAUSE_AFTER_FAILURE = TimeUnit.MILLISECONDS.toNanos(20);
  private static final int BATCH = 32;
  private static final int POLLS_FOR_RETURNS = 1000;

  private final Pool pool;
  private final Sweeper sweeper;
  private final StackAllocation allocation;
  private final long maxWaitNanos;
  private final long idleSweeps;
  private final AtomicBoolean failureReported = new AtomicBoolean();

  /** Held while stacks are made, trimmed or destroyed, so that none is freed under another step. */
  private final ReentrantLock chores = new ReentrantLock(true);

  private final Object lifecycle = new Object();
  private volatile @Nullable Thread thread;
  private volatile @Nullable Sideline logging;

  /** An unpark alone could be used up by the wait for a lock. */
  private volatile boolean roused;

  Keeper(Pool pool, PoolSettings settings, long memoryLimit) {
    this.pool = pool;
    allocation = settings.allocation;
    maxWaitNanos = settings.maxWait.toNanos();
    sweeper = new Sweeper(pool, settings, memoryLimit);
    idleSweeps = settings.idleTimeout.toNanos() / sweeper.intervalNanos;
  }

  /** Has the keeper look at the pool now, starting it if need be. */
  void rouse() {
    try {
      synchronized (lifecycle) {
        if (thread == null) {
          start();
        }
      }
      wake();
    } catch (OutOfMemoryError e) {
      // With no keeper nobody would answer those who wait. The next request tries again.
      synchronized (pool.lock) {
        pool.budget.kernelRefused(String.valueOf(e.getMessage()), System.nanoTime());
      }
      refuseOverdue(System.nanoTime(), true);
    }
  }

  private void wake() {
    roused = true;
    LockSupport.unpark(thread);
  }

  private void start() {
    Sideline ownLogging = Sideline.forLogging();
    Thread started = Threads.daemon("heddle-pool-keeper", () -> keep(ownLogging));
    logging = ownLogging;
    try {
      started.start();
    } catch (OutOfMemoryError e) {
      ownLogging.close();
      throw e;
    }
    thread = started;
  }

  private void keep(Sideline ownLogging) {
    for (roused = false; !endIfUnneeded(); roused = false) {
      long pause;
      chores.lock();
      try {
        pause = step(System.nanoTime());
      } catch (RuntimeException | Error e) {
        reportOnce(e);
        pause = PAUSE_AFTER_FAILURE;
      } finally {
        chores.unlock();
      }
      Thread.interrupted();
      if (!roused) {
        LockSupport.parkNanos(this, pause);
      }
    }
    ownLogging.close();
  }

  private boolean endIfUnneeded() {
    synchronized (lifecycle) {
      if (isNeeded()) {
        return false;
      }
      thread = null;
      return true;
    }
  }

  private boolean isNeeded() {
    synchronized (pool.lock) {
      return pool.users > 0 || pool.waiting > 0 || pool.budget.liveStacks > 0;
    }
  }

  /** Returns how long there is nothing to do. */
  private long step(long now) {
    discardDamaged();
    boolean worked = grow(now);
    boolean anyWaiting = refuseOverdue(now, false);
    worked |= retire(takeIdle(false));
    long untilSweep = sweeper.step(System.nanoTime());
    if (worked) {
      return 0;
    }
    return anyWaiting ? Math.min(untilSweep, POLL_WHILE_WAITING) : untilSweep;
  }

  private boolean grow(long now) {
    Shelf shelf;
    Worker evicted = null;
    int count;
    synchronized (pool.lock) {
      pool.budget.forgetKernelRefusal(now);
      StackRequest request = pool.firstAllowed(false, now);
      shelf = request != null ? request.shelf : shortOfPreallocation();
      if (shelf == null) {
        return false;
      }
      count = Math.min(BATCH, pool.budget.roomFor(shelf));
      count = Math.min(count, request == null ? 1 : wanted(request));
      if (count == 0 && (evicted = takeColdest()) == null) {
        return false;
      }
    }
    if (evicted != null) {
      return retire(List.of(evicted));
    }
    return make(shelf, count) == null;
  }

  private int wanted(StackRequest first) {
    int waiting = first.shelf.line(first.claim).requests.size();
    int allowed = pool.budget.allowance(first.shelf, first.claim);
    return Math.max(1, Math.min(Math.min(waiting, allowed), first.shelf.usefulGrowth()));
  }

  private @Nullable Shelf shortOfPreallocation() {
    for (Shelf shelf : pool.shelves) {
      if (pool.users > 0 && shelf.live < shelf.preallocated && pool.budget.roomFor(shelf) > 0) {
        return shelf;
      }
    }
    return null;
  }

  private @Nullable Worker takeColdest() {
    Shelf coldest = null;
    for (Shelf shelf : pool.shelves) {
      if (!shelf.idle.isEmpty()
          && (coldest == null
              || shelf.idle.getLast().idleSince < coldest.idle.getLast().idleSince)) {
        coldest = shelf;
      }
    }
    return coldest == null ? null : coldest.idle.removeLast();
  }

  /**
   * Adds stacks to the shelf, or returns why it could not. Their threads start together, because on
   * a busy CPU each would otherwise wait for a time slice of its own.
   */
  private @Nullable Throwable make(Shelf shelf, int count) {
    Map<Worker, Stack> launched = new LinkedHashMap<>();
    Throwable failure = null;
    long committed = 0;
    try {
      long size = shelf.stackClass.bytes();
      committed = Math.max(0, Math.min(allocation.committedBytes(shelf.stackClass), size));
      while (launched.size() < count) {
        Worker worker = new Worker(shelf);
        launched.put(worker, pool.engine.newStack(size, worker::main));
      }
    } catch (RuntimeException | Error e) {
      failure = e;
    }
    for (Map.Entry<Worker, Stack> next : launched.entrySet()) {
      try {
        next.getValue().awaitStart(committed);
        add(next.getKey());
      } catch (RuntimeException e) {
        failure = e;
      }
    }
    if (failure != null) {
      String cause = String.valueOf(failure.getMessage());
      synchronized (pool.lock) {
        pool.budget.kernelRefused(cause, System.nanoTime());
      }
      reportOnce(failure);
    }
    return failure;
  }

  private void add(Worker worker) {
    synchronized (pool.lock) {
      pool.budget.addLive(worker.shelf, 1);
      pool.workers.add(worker);
      pool.shelve(worker);
    }
    sweeper.countThreadChange();
    pool.serveWaiting();
  }

  /** Refuses those whom the budget has kept waiting too long. Returns whether any still wait. */
  private boolean refuseOverdue(long now, boolean everyone) {
    List<Runnable> answers = new ArrayList<>();
    boolean anyWaiting;
    synchronized (pool.lock) {
      for (Shelf shelf : pool.shelves) {
        for (Shelf.Line line : shelf.lines) {
          String reason = null;
          while (!line.requests.isEmpty() && (everyone || isOverdue(shelf, line, now))) {
            StackRequest request = line.first();
            String message = reason != null ? reason : pool.budget.whyRefused(shelf, line.claim);
            reason = message;
            pool.withdraw(request);
            pool.refusals++;
            answers.add(() -> request.refused(new StackBudgetException(message)));
          }
        }
      }
      anyWaiting = pool.waiting > 0;
    }
    answers.forEach(Runnable::run);
    pool.serveWaiting();
    return anyWaiting;
  }

  private boolean isOverdue(Shelf shelf, Shelf.Line line, long now) {
    if (pool.budget.allows(shelf, line.claim)) {
      return false;
    }
    boolean waitedLong = now - line.first().since >= maxWaitNanos;
    return line.claim == Claim.ADMISSION
        ? waitedLong || line.requests.size() > pool.maxWaiting
        : waitedLong && now - line.lastServed >= maxWaitNanos;
  }

  private void discardDamaged() {
    List<Worker> damaged;
    synchronized (pool.lock) {
      damaged = List.copyOf(pool.damaged);
      pool.damaged.clear();
    }
    for (Worker worker : damaged) {
      String name = worker.thread().getName();
      report(
          () ->
              Pool.LOG.error(
                  "{} overwrote a canary of its {} stack, which is discarded. Native code that it"
                      + " called has overrun the stack",
                  name,
                  worker.shelf.stackClass));
    }
    retire(damaged);
  }

  private List<Worker> takeIdle(boolean regardlessOfAge) {
    List<Worker> taken = new ArrayList<>();
    synchronized (pool.lock) {
      for (Shelf shelf : pool.shelves) {
        int surplus = shelf.live - (pool.users > 0 ? shelf.preallocated : 0);
        while (surplus-- > 0
            && taken.size() < BATCH
            && !shelf.idle.isEmpty()
            && (regardlessOfAge || pool.sweeps - shelf.idle.getLast().idleSince > idleSweeps)) {
          taken.add(shelf.idle.removeLast());
        }
      }
    }
    return taken;
  }

  private boolean retire(List<Worker> workers) {
    for (Worker worker : workers) {
      sweeper.measure(worker, Long.MAX_VALUE);
      sweeper.countThreadChange();
      worker.retired = true;
      worker.stack().resumeAtHome();
    }
    for (Worker worker : workers) {
      try {
        worker.stack().destroy();
      } catch (RuntimeException e) {
        reportOnce(e);
      }
      synchronized (pool.lock) {
        pool.workers.remove(worker);
        pool.budget.addLive(worker.shelf, -1);
      }
    }
    return !workers.isEmpty();
  }

  void preallocate() {
    chores.lock();
    try {
      while (true) {
        Shelf shelf;
        synchronized (pool.lock) {
          shelf = shortOfPreallocation();
        }
        if (shelf == null) {
          break;
        }
        Throwable failure = make(shelf, 1);
        if (failure != null) {
          throw new IllegalStateException(
              "Cannot preallocate stacks: " + failure.getMessage(), failure);
        }
      }
    } finally {
      chores.unlock();
    }
    rouse();
  }

  /** Frees every idle stack now and, if the pool is then unused, waits for the keeper to end. */
  void retireAllIdle() {
    chores.lock();
    try {
      // A task that has ended away from its loop returns its stack a moment later.
      for (int polls = 0; polls < POLLS_FOR_RETURNS; ) {
        discardDamaged();
        if (!retire(takeIdle(true))) {
          if (!isReturning()) {
            break;
          }
          polls++;
          LockSupport.parkNanos(POLL_WHILE_WAITING);
        }
      }
    } finally {
      chores.unlock();
    }
    Thread keeper = thread;
    if (keeper != null && !isNeeded()) {
      wake();
      // Bounded, because a new user may keep it on.
      Threads.join(keeper, TimeUnit.SECONDS.toNanos(1));
    }
  }

  private boolean isReturning() {
    synchronized (pool.lock) {
      if (pool.users > 0) {
        return false;
      }
      int occupied = 0;
      for (Worker worker : pool.workers) {
        Worker.Occupant occupant = worker.occupant;
        if (occupant != null && !(occupant instanceof TaskRun<?> task && task.state().isDone())) {
          occupied++;
        }
      }
      return occupied < pool.workers.size();
    }
  }

  long depthOf(Worker worker) {
    chores.lock();
    try {
      return worker.retired ? 0 : worker.stack().trim(Long.MAX_VALUE);
    } finally {
      chores.unlock();
    }
  }

  void reportOnce(Throwable failure) {
    if (failureReported.compareAndSet(false, true)) {
      report(() -> Pool.LOG.warn("The stack pool met a failure, and logs only its first", failure));
    }
  }

  void report(Runnable entry) {
    Sideline current = logging;
    if (current != null) {
      current.execute(entry);
    }
  }
}
