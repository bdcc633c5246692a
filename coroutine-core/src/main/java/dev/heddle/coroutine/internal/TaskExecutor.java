package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.Channel;
import dev.heddle.coroutine.Select;
import dev.heddle.coroutine.Task;
import dev.heddle.coroutine.TaskOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A scheduler as an {@link ExecutorService}, with a life cycle of its own. */
final class TaskExecutor implements ExecutorService {
  private final LoopGroup scheduler;
  private final TaskOptions options;
  private final CountCore untilTerminated = new CountCore(WaitReason.FUTURE, 1);

  private final Object lock = new Object();
  private final Set<Submission> unfinished = new LinkedHashSet<>();
  private boolean shutDown;

  TaskExecutor(LoopGroup scheduler, TaskOptions options) {
    this.scheduler = scheduler;
    this.options = Objects.requireNonNull(options);
  }

  @Override
  public void execute(Runnable command) {
    start(new Submission(command), command.getClass());
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Callable<T> task) {
    return submit(task, task.getClass(), null);
  }

  @Override
  public <T extends @Nullable Object> Future<T> submit(Runnable task, T result) {
    return submit(Executors.callable(task, result), task.getClass(), null);
  }

  @Override
  public Future<?> submit(Runnable task) {
    return submit(Executors.callable(task), task.getClass(), null);
  }

  private <T extends @Nullable Object> Future<T> submit(
      Callable<T> task, Class<?> place, @Nullable Channel<Future<T>> completions) {
    ParkingFuture<T> future = new ParkingFuture<>(task, completions);
    Submission submission = new Submission(future);
    future.onAbort(submission::abort);
    start(submission, place);
    return future;
  }

  private void start(Submission submission, Class<?> place) {
    Strand.current().requireRoom();
    boolean accepted;
    synchronized (lock) {
      accepted = !shutDown && unfinished.add(submission);
    }
    if (!accepted) {
      throw new RejectedExecutionException("The executor has been shut down");
    }
    try {
      submission.spawned(scheduler.spawn(options, place, submission, null, submission));
    } catch (RuntimeException | Error e) {
      forget(submission);
      throw e;
    }
  }

  private void forget(Submission submission) {
    boolean terminated;
    synchronized (lock) {
      terminated = unfinished.remove(submission) && shutDown && unfinished.isEmpty();
    }
    if (terminated) {
      untilTerminated.add(-1);
    }
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks) throws InterruptedException {
    return invokeAll(tasks, Waiter.FOREVER, TimeUnit.NANOSECONDS);
  }

  @Override
  public <T extends @Nullable Object> List<Future<T>> invokeAll(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException {
    Batch<T> batch = new Batch<>(tasks, unit.toNanos(timeout));
    try {
      batch.submitAll();
      for (int left = batch.futures.size(); left > 0 && batch.nextDone() != null; ) {
        left--;
      }
      return batch.futures;
    } finally {
      batch.cancelRest();
    }
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(Collection<? extends Callable<T>> tasks)
      throws InterruptedException, ExecutionException {
    try {
      return invokeAny(tasks, Waiter.FOREVER, TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new AssertionError("A wait with no limit timed out", e);
    }
  }

  @Override
  public <T extends @Nullable Object> T invokeAny(
      Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    Batch<T> batch = new Batch<>(tasks, unit.toNanos(timeout));
    try {
      batch.submitAll();
      ExecutionException failure = null;
      for (int left = batch.futures.size(); left > 0; left--) {
        Future<T> done = batch.nextDone();
        if (done == null) {
          throw new TimeoutException("No task succeeded in time");
        }
        try {
          return done.get();
        } catch (ExecutionException e) {
          failure = e;
        } catch (CancellationException e) {
          failure = new ExecutionException(e);
        }
      }
      if (failure == null) {
        throw new IllegalArgumentException("invokeAny needs at least one task");
      }
      throw failure;
    } finally {
      batch.cancelRest();
    }
  }

  @Override
  public void shutdown() {
    Strand.current().requireRoom();
    boolean terminated;
    synchronized (lock) {
      terminated = !shutDown && unfinished.isEmpty();
      shutDown = true;
    }
    if (terminated) {
      untilTerminated.add(-1);
    }
  }

  @Override
  public List<Runnable> shutdownNow() {
    shutdown();
    List<Submission> all;
    synchronized (lock) {
      all = new ArrayList<>(unfinished);
    }
    List<Runnable> neverStarted = new ArrayList<>();
    for (Submission submission : all) {
      if (submission.claim(null)) {
        neverStarted.add(submission.work);
      }
    }
    all.forEach(Submission::abort);
    return neverStarted;
  }

  @Override
  public boolean isShutdown() {
    if (scheduler.isClosing()) {
      shutdown();
    }
    synchronized (lock) {
      return shutDown;
    }
  }

  @Override
  public boolean isTerminated() {
    return isShutdown() && untilTerminated.count() == 0;
  }

  @Override
  public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    Runnable onClose = this::shutdown;
    scheduler.closeListeners.add(onClose);
    try {
      return isTerminated()
          || ParkingFuture.await(untilTerminated, unit.toNanos(timeout))
          || isTerminated();
    } finally {
      scheduler.closeListeners.remove(onClose);
    }
  }

  /** The tasks of one invokeAll or invokeAny. */
  private final class Batch<T extends @Nullable Object> {
    final List<Future<T>> futures = new ArrayList<>();
    private final List<Callable<T>> tasks;
    private final Channel<Future<T>> completions;
    private final Strand caller = Strand.current();
    private final long start = caller.nanoTime();
    private final long timeoutNanos;

    Batch(Collection<? extends Callable<T>> tasks, long timeoutNanos) {
      this.tasks = List.copyOf(tasks);
      this.timeoutNanos = Math.max(0, timeoutNanos);
      completions = Channel.buffered(this.tasks.size());
    }

    void submitAll() {
      for (Callable<T> task : tasks) {
        futures.add(submit(task, task.getClass(), completions));
      }
    }

    /** Returns null once the time has run out. */
    @Nullable Future<T> nextDone() throws InterruptedException {
      Select<@Nullable Future<T>> next =
          Select.<@Nullable Future<T>>create().onReceive(completions, done -> done);
      if (timeoutNanos != Waiter.FOREVER) {
        long remaining = timeoutNanos - (caller.nanoTime() - start);
        next = next.onTimeout(Duration.ofNanos(remaining), () -> null);
      }
      try {
        return next.await();
      } catch (CancelledException e) {
        throw ParkingFuture.unlessInterrupted(e);
      } catch (Exception e) {
        throw Failures.rethrow(e);
      }
    }

    void cancelRest() {
      futures.forEach(future -> future.cancel(true));
    }
  }

  /** One runnable on its way through one task. */
  private final class Submission implements Callable<Boolean>, TaskEndListener {
    final Runnable work;
    private volatile @Nullable Task<?> task;
    private volatile boolean aborted;

    // Guarded by this, so that an interrupt cannot reach the stack's next task.
    private boolean claimed;
    private @Nullable Thread runner;

    Submission(Runnable work) {
      this.work = work;
    }

    void spawned(Task<?> started) {
      task = started;
      if (aborted) {
        started.cancel();
      }
    }

    /** Decides between running the work, handing it back from shutdownNow, and dropping it. */
    synchronized boolean claim(@Nullable Thread thread) {
      if (claimed) {
        return false;
      }
      claimed = true;
      runner = thread;
      return true;
    }

    @Override
    public Boolean call() {
      if (claim(Thread.currentThread())) {
        try {
          work.run();
        } catch (CancelledException e) {
          if (!Strand.current().isCancelled()) {
            logFailure(e);
          }
        } catch (Throwable e) {
          logFailure(e);
        } finally {
          synchronized (this) {
            runner = null;
          }
          Thread.interrupted();
        }
      }
      return true;
    }

    void abort() {
      aborted = true;
      Task<?> started = task;
      if (started != null) {
        started.cancel();
      }
      synchronized (this) {
        if (runner != null) {
          runner.interrupt();
        }
      }
    }

    @Override
    public void ended(boolean started, @Nullable Throwable failure) {
      if (failure != null && claim(null)) {
        if (work instanceof ParkingFuture<?> future) {
          future.neverRan(failure);
        } else if (!(failure instanceof CancelledException)) {
          logFailure(failure);
        }
      }
      forget(this);
    }

    private void logFailure(Throwable failure) {
      scheduler.report(
          () ->
              LoopGroup.LOG.error(
                  "A task given to execute() failed: {}", work.getClass().getName(), failure));
    }
  }
}
