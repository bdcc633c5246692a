package dev.heddle.coroutine.internal;

import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Tasks of one stack class that are to begin at home. Each has been given a stack, whose thread has
 * yet to be woken. A stack that ends its task first runs the next in their place, which spares the
 * kernel a wake and a switch.
 *
 * <p>No task waits for another's code: whoever adds tasks then wakes one, and each that is woken
 * wakes two more before it begins.
 */
final class HomeLine {
  private final Queue<StackTask<?>> tasks = new ConcurrentLinkedQueue<>();

  /** {@link #wakeOne} must follow. */
  void add(StackTask<?> task) {
    tasks.add(task);
  }

  void wakeOne() {
    StackTask<?> task = tasks.poll();
    if (task != null) {
      Worker worker = Objects.requireNonNull(task.worker);
      worker.wokenFromLine = true;
      worker.stack().resumeAtHome();
    }
  }

  void passWakeOn() {
    wakeOne();
    wakeOne();
  }

  /** Moves the next task, if there is one, to a vacant stack that is running at home. */
  boolean moveNextTo(Worker vacant) {
    StackTask<?> task = tasks.poll();
    if (task == null) {
      return false;
    }
    Worker unused = Objects.requireNonNull(task.worker);
    Pool pool = unused.shelf.pool;
    // So that a listing of the pool's tasks finds this one exactly once.
    synchronized (pool.lock) {
      task.occupy(vacant);
      unused.clearOccupant();
    }
    pool.release(unused);
    return true;
  }
}
