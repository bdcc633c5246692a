package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.DeadlineException;
import dev.heddle.coroutine.StackBudgetException;
import dev.heddle.coroutine.Task;
import dev.heddle.coroutine.TaskOptions;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * Initialises the classes that loops and waits need, before any task runs. Loading a class takes
 * more stack than a primitive is sure of, and an overflow in an initialiser ruins it for good.
 */
final class EarlyClasses {
  private EarlyClasses() {}

  static void initialise() {
    LogContext.capture();
    List<Class<?>> classes =
        List.of(
            BareCoroutine.class,
            CancelScope.class,
            CancelledException.class,
            CompletableFuture.class,
            Crew.Outcome.class,
            DeadlineException.class,
            Failures.class,
            GroupRun.class,
            GroupRun.Child.class,
            LockSupport.class,
            LoopJob.class,
            PlainThread.class,
            Seat.class,
            StackBudgetException.class,
            StackRequest.Claim.class,
            StackTask.class,
            StallWarning.class,
            Strand.Move.class,
            Task.State.class,
            TaskOptions.class,
            VirtualTask.class,
            WaitQueue.class,
            WaitQueue.Entry.class,
            WaitReason.class,
            Waiter.class,
            Waits.class);
    for (Class<?> type : classes) {
      try {
        MethodHandles.lookup().ensureInitialized(type);
      } catch (IllegalAccessException e) {
        throw new LinkageError(type.getName(), e);
      }
    }
  }
}
