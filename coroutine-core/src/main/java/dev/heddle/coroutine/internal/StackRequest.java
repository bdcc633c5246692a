package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.StackBudgetException;
import org.jspecify.annotations.Nullable;

/**
 * A place in the queue for a stack. Unless it is withdrawn it is answered once, from any thread and
 * with no lock held.
 */
abstract class StackRequest {
  /** Who is asking, in the order in which they are served. */
  enum Claim {
    /** Work that a running task needs. It may use the whole budget. */
    CHILD,
    /** A task from outside. Like a child, it waits for as long as its queue moves. */
    SPAWN,
    /** A new request or connection, whose client is better served by a quick refusal. */
    ADMISSION
  }

  final Shelf shelf;
  final Claim claim;
  long since;

  StackRequest(Shelf shelf, Claim claim) {
    this.shelf = shelf;
    this.claim = claim;
  }

  abstract void granted(Worker worker);

  abstract void refused(StackBudgetException cause);

  /** Whether the stack is for a task that is known to block. */
  final boolean blocks() {
    return task() instanceof StackTask<?> task && task.runsAtHome();
  }

  @Nullable TaskRun<?> task() {
    return null;
  }
}
