package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.DeadlineException;
import dev.heddle.coroutine.Work;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The operations behind {@link dev.heddle.coroutine.Coroutines}. */
public final class Waits {
  private Waits() {}

  public static void sleep(Duration duration) {
    long nanos = Waiter.nanos(duration);
    if (nanos <= 0) {
      yieldNow();
      return;
    }
    Strand strand = Strand.current();
    strand.checkpoint();
    new Waiter(strand).await(WaitReason.SLEEP, duration, nanos);
  }

  public static void yieldNow() {
    Strand strand = Strand.current();
    strand.requireRoom();
    strand.move(Strand.Move.YIELD, 0);
    strand.checkCancelled();
  }

  public static <T extends @Nullable Object, E extends Exception> T blocking(Work<T, E> body)
      throws E {
    Strand strand = Strand.current();
    strand.checkpoint();
    strand.move(Strand.Move.GO_HOME, 0);
    return body.call();
  }

  public static <T extends @Nullable Object, E extends Exception> T interruptible(Work<T, E> body)
      throws E {
    Strand strand = Strand.current();
    Interrupter interrupter = new Interrupter(strand.loop());
    try (CancelScope scope = CancelScope.open(strand)) {
      scope.onCancel(interrupter::request);
      try {
        return blocking(body);
      } catch (Exception e) {
        if (e instanceof CancelledException || !scope.isCancelled()) {
          throw e;
        }
        // Libraries report an interrupt in many ways.
        CancelledException cancelled = Strand.current().cancellation();
        cancelled.initCause(e);
        throw cancelled;
      } finally {
        interrupter.disarm();
      }
    }
  }

  /** Interrupts a thread, but only while it is inside one call of {@link #interruptible}. */
  private static final class Interrupter {
    private final Thread thread = Thread.currentThread();
    private final @Nullable Loop loop;
    private boolean disarmed;
    private boolean fired;

    Interrupter(@Nullable Loop loop) {
      this.loop = loop;
    }

    void request() {
      // An interrupt may close a channel and wait for its users, which a loop must not do.
      if (loop == null) {
        fire();
      } else {
        loop.group.interrupts.execute(this::fire);
      }
    }

    private synchronized void fire() {
      if (!disarmed) {
        fired = true;
        thread.interrupt();
      }
    }

    synchronized void disarm() {
      disarmed = true;
      if (fired) {
        Thread.interrupted();
      }
    }
  }

  public static <T extends @Nullable Object, E extends Exception> T withTimeout(
      Duration timeout, Work<T, E> body) throws E {
    Strand strand = Strand.current();

    try (CancelScope scope = CancelScope.open(strand);
        Deadline deadline = new Deadline(strand, scope, Waiter.nanos(timeout))) {
      strand.lastOperationTookEffect = false;
      T result;
      try {
        result = body.call();
      } catch (CancelledException e) {
        if (!scope.isCancelled() || hasOuterCause(scope, e)) {
          throw e;
        }
        DeadlineException late = lateness(timeout);
        late.initCause(e);
        throw late;
      }
      // In a generator, another strand may have resumed the body since it began.
      if (!Strand.current().lastOperationTookEffect && deadline.hasPassed()) {
        throw lateness(timeout);
      }
      return result;
    }
  }

  /** A thread's interrupt and a coroutine's close are cancellations that pass through no scope. */
  private static boolean hasOuterCause(CancelScope scope, CancelledException cancellation) {
    Strand strand = Strand.current();
    BareCoroutine coroutine = strand.innermost;
    return scope.isCancelledFromOutside()
        || (strand instanceof PlainThread thread && thread.isCancelledByInterrupt())
        || (coroutine != null && coroutine.isUnwoundBy(cancellation));
  }

  private static DeadlineException lateness(Duration timeout) {
    return new DeadlineException("Not done within " + timeout.toMillis() + " ms");
  }

  /** Cancels a scope after a time: by the strand's loop, or else by the JDK's own timer thread. */
  private static final class Deadline extends Timer implements AutoCloseable {
    private final CancelScope scope;
    private final @Nullable Loop loop;
    private final long nanos;
    private final long start;
    private @Nullable CompletableFuture<Boolean> jdkTimer;

    @SuppressWarnings("FutureReturnValueIgnored")
    Deadline(Strand strand, CancelScope scope, long nanos) {
      this.scope = scope;
      this.nanos = nanos;
      loop = strand.loop();
      start = strand.nanoTime();
      if (nanos <= 0) {
        fire();
      } else if (loop != null) {
        scope.deadline = Math.min(scope.deadline, loop.group.timeAfter(nanos));
        loop.schedule(this, nanos);
      } else {
        jdkTimer = new CompletableFuture<>();
        jdkTimer
            .completeOnTimeout(true, nanos, TimeUnit.NANOSECONDS)
            .thenAccept(
                expired -> {
                  if (expired) {
                    fire();
                  }
                });
      }
    }

    boolean hasPassed() {
      return (loop == null ? System.nanoTime() : loop.group.nanoTime()) - start >= nanos;
    }

    @Override
    void fire() {
      scope.cancel();
    }

    @Override
    public void close() {
      if (loop != null) {
        loop.timers.remove(this);
      } else if (jdkTimer != null) {
        // Only a normal completion makes every JDK drop the timer from its queue.
        jdkTimer.complete(false);
      }
    }
  }

  public static <T extends @Nullable Object, E extends Exception> T shielded(Work<T, E> body)
      throws E {
    try (CancelScope ignored = CancelScope.shield(Strand.current())) {
      return body.call();
    }
  }

  @SuppressWarnings("NullAway") // The value is null only where T allows it.
  public static <T extends @Nullable Object> T await(CompletionStage<T> stage) {
    Strand strand = Strand.current();
    strand.checkpoint();
    Completion<T> completion = new Completion<>(strand);
    stage.whenComplete(completion);
    completion.waiter.await(WaitReason.FUTURE, stage, Waiter.FOREVER);
    Throwable failure = completion.failure;
    if (failure == null) {
      return completion.value;
    }
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
    throw Failures.rethrow(cause != null ? cause : failure);
  }

  private static final class Completion<T extends @Nullable Object>
      implements BiConsumer<T, @Nullable Throwable> {
    final Strand strand;
    final Waiter waiter;
    @Nullable T value;
    @Nullable Throwable failure;

    Completion(Strand strand) {
      this.strand = strand;
      waiter = new Waiter(strand);
    }

    @Override
    public void accept(T result, @Nullable Throwable cause) {
      // An overflow half-way through a wake would put the strand beyond even a cancellation.
      // The strand itself has just passed its checkpoint, and the stage would swallow a refusal.
      Strand completer = Strand.current();
      if (completer != strand) {
        completer.requireRoom();
      }
      value = result;
      failure = cause;
      waiter.wake();
    }
  }
}
