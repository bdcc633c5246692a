package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.StackBudgetException;

/** A strand waiting for a stack to run a bare coroutine on. */
final class StackWait extends StackRequest {
  private final Waiter waiter;

  private StackWait(Shelf shelf, Waiter waiter) {
    super(shelf, Claim.CHILD);
    this.waiter = waiter;
  }

  static Worker take(Shelf shelf, Strand strand) {
    Worker idle = shelf.pool.tryTake(shelf, Claim.CHILD, false);
    if (idle != null) {
      return idle;
    }
    StackWait request = new StackWait(shelf, new Waiter(strand));
    shelf.pool.request(request);
    try {
      Object answer = request.waiter.await(WaitReason.STACK, shelf.stackClass, Waiter.FOREVER);
      if (answer instanceof Worker granted) {
        return granted;
      }
      throw new StackBudgetException(String.valueOf(answer));
    } catch (RuntimeException e) {
      shelf.pool.withdraw(request);
      throw e;
    }
  }

  @Override
  void granted(Worker worker) {
    if (!waiter.wake(worker)) {
      shelf.pool.release(worker);
    }
  }

  @Override
  void refused(StackBudgetException cause) {
    waiter.wake(String.valueOf(cause.getMessage()));
  }
}
