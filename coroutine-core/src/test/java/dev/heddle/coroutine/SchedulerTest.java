package dev.heddle.coroutine;

import static dev.heddle.coroutine.Fixture.until;
import static dev.heddle.coroutine.Fixture.untilWaiting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.MDC;

class SchedulerTest {
  private static final Duration LONG = Duration.ofDays(1);

  @RegisterExtension final Fixture heddle = new Fixture();

  @Test
  void joinGivesTheResultOrTheOriginalException() throws Exception {
    Scheduler scheduler = heddle.scheduler();
    IOException failure = new IOException("disk");
    Callable<Integer> failing =
        () -> {
          throw failure;
        };
    assertThat(scheduler.spawn(() -> scheduler.spawn(() -> 42).join()).join()).isEqualTo(42);
    assertThatThrownBy(scheduler.spawn(failing)::join).isSameAs(failure);
  }

  @Test
  void readyTasksTakeTurnsInOrder() throws Exception {
    Scheduler scheduler = heddle.orderlyScheduler(settings -> settings);
    List<String> steps = new CopyOnWriteArrayList<>();
    List<Task<?>> tasks = new ArrayList<>();
    scheduler
        .spawn(
            () -> {
              for (String name : List.of("a", "b", "c")) {
                tasks.add(
                    scheduler.spawn(
                        () -> {
                          steps.add(name + 1);
                          Coroutines.yieldNow();
                          steps.add(name + 2);
                        }));
              }
            })
        .join();
    for (Task<?> task : tasks) {
      task.join();
    }
    assertThat(steps).containsExactly("a1", "b1", "c1", "a2", "b2", "c2");
  }

  @Test
  void sleepersWakeByTheInjectedClock() throws Exception {
    ManualClock clock = new ManualClock();
    Scheduler scheduler = heddle.scheduler(settings -> settings.clock(clock));
    Task<?> late = scheduler.spawn(() -> Coroutines.sleep(Duration.ofHours(2)));
    Task<?> early = scheduler.spawn(() -> Coroutines.sleep(Duration.ofHours(1)));
    untilWaiting(late);
    untilWaiting(early);
    clock.advance(Duration.ofHours(1));
    early.join();
    assertThat(late.state()).isEqualTo(Task.State.WAITING);
    clock.advance(Duration.ofHours(1));
    late.join();
  }

  @Test
  void aSleepOnTheSystemClockLastsAtLeastItsTime() throws Exception {
    Callable<Long> sleeper =
        () -> {
          long start = System.nanoTime();
          Coroutines.sleep(Duration.ofMillis(5));
          return System.nanoTime() - start;
        };
    assertThat(heddle.scheduler().spawn(sleeper).join()).isGreaterThanOrEqualTo(5_000_000);
    assertThat(sleeper.call()).isGreaterThanOrEqualTo(5_000_000);
  }

  @Test
  void aCatchCannotSwallowACancellation() {
    List<String> steps = new CopyOnWriteArrayList<>();
    Task<?> task =
        heddle
            .scheduler()
            .spawn(
                () -> {
                  try {
                    Coroutines.sleep(LONG);
                  } catch (CancelledException e) {
                    steps.add("caught, interrupted: " + Thread.currentThread().isInterrupted());
                  }
                  try {
                    Coroutines.sleep(LONG);
                  } finally {
                    steps.add("finally");
                  }
                });
    untilWaiting(task);
    task.cancel();
    assertThatThrownBy(task::join).isInstanceOf(CancelledException.class);
    assertThat(task.state()).isEqualTo(Task.State.CANCELLED);
    assertThat(steps).containsExactly("caught, interrupted: false", "finally");
  }

  @Test
  void aCancelledJoinLeavesTheTaskRunning() {
    Scheduler scheduler = heddle.scheduler();
    Task<?> sleeper = scheduler.spawn(() -> Coroutines.sleep(LONG));
    Task<?> joiner = scheduler.spawn(() -> sleeper.join());
    untilWaiting(sleeper);
    untilWaiting(joiner);
    joiner.cancel();
    assertThatThrownBy(joiner::join).isInstanceOf(CancelledException.class);
    assertThat(sleeper.state()).isEqualTo(Task.State.WAITING);
  }

  @Test
  void anInterruptCancelsThePlainThreadsWait() {
    Task<?> sleeper = heddle.scheduler().spawn(() -> Coroutines.sleep(LONG));
    Thread.currentThread().interrupt();
    assertThatThrownBy(sleeper::join).isInstanceOf(CancelledException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void closeCancelsEveryTaskAndRefusesNewOnes() {
    Scheduler scheduler = heddle.scheduler(settings -> settings.loops(2));
    List<Task<?>> tasks = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      tasks.add(scheduler.spawn(() -> Coroutines.sleep(LONG)));
    }
    untilWaiting(tasks.get(0));
    scheduler.close();
    assertThat(tasks).allMatch(task -> task.state() == Task.State.CANCELLED);
    assertThatThrownBy(() -> scheduler.spawn(() -> 1))
        .isInstanceOf(RejectedExecutionException.class);
  }

  @Test
  void aTaskThatOutlastsCloseCanStillWaitAndEnd() throws Exception {
    StackPool pool = heddle.pool(settings -> settings);
    Scheduler scheduler =
        heddle.scheduler(settings -> settings.stackPool(pool).closeTimeout(Duration.ZERO));
    CountDownLatch release = new CountDownLatch(1);
    Task<?> stuck =
        scheduler.spawn(
            TaskOptions.DEFAULT.withName("stuck"),
            () -> {
              release.await();
              Coroutines.shielded(() -> Coroutines.sleep(Duration.ofMillis(1)));
            });
    until(() -> stuck.state() == Task.State.RUNNING && scheduler.stats().handOffs() > 0);
    scheduler.close();
    assertThat(heddle.logged("still running")).singleElement().asString().contains("stuck");
    release.countDown();
    stuck.join();
    until(() -> pool.stats().inUse() == 0);
  }

  @Test
  void closeReachesTheChildrenOfAPlainThreadsGroup() {
    Scheduler scheduler = heddle.scheduler();
    assertThatThrownBy(
            () ->
                TaskGroup.run(
                    scheduler,
                    group -> {
                      Task<?> grandchild =
                          group.spawn(() -> group.spawn(() -> Coroutines.sleep(LONG))).join();
                      untilWaiting(grandchild);
                      scheduler.close();
                      grandchild.join();
                    }))
        .isInstanceOf(CancelledException.class);
    assertThat(heddle.logged("still running")).isEmpty();
  }

  @Test
  void aFuturesCallbackDoesNotHoldUpJoiners() throws Exception {
    Scheduler scheduler = heddle.scheduler();
    CompletableFuture<Integer> gate = new CompletableFuture<>();
    CompletableFuture<Integer> joined = new CompletableFuture<>();
    Task<Integer> task = scheduler.spawn(() -> Coroutines.await(gate));
    CompletableFuture<Integer> callback =
        task.toCompletableFuture().thenApply(value -> joined.join());
    untilWaiting(scheduler.spawn(() -> joined.complete(task.join())));
    gate.complete(5);
    assertThat(callback.get()).isEqualTo(5);
  }

  @Test
  void aTimeoutInAGeneratorTellsItsOwnDeadlineFromItsNextResumersCancellation() {
    Coroutine coroutine =
        Coroutine.create(
            () ->
                Coroutines.withTimeout(
                    LONG,
                    () -> {
                      Coroutine.suspend();
                      Coroutines.sleep(LONG);
                    }));
    coroutine.resume();
    Task<?> resumer = heddle.scheduler().spawn(() -> coroutine.resume());
    untilWaiting(resumer);
    resumer.cancel();
    assertThatThrownBy(resumer::join).isInstanceOf(CancelledException.class);
  }

  @Test
  void tasksStillEndWhenTheExecutorOrThePolicyIsBroken() throws Exception {
    Scheduler scheduler =
        heddle.scheduler(
            settings ->
                settings
                    .executor(
                        turn -> {
                          throw new IllegalStateException("broken");
                        })
                    .policy(
                        (task, now) -> {
                          throw new AssertionError("expected by the test");
                        }));
    assertThat(scheduler.spawn(() -> 1).join()).isEqualTo(1);
  }

  @Test
  void aTaskCannotCloseItsOwnScheduler() {
    Scheduler scheduler = heddle.scheduler();
    assertThatThrownBy(scheduler.spawn(() -> scheduler.close())::join)
        .hasMessageContaining("its own scheduler");
  }

  @Test
  void closingEndsAWaitForItsExecutorsTermination() throws Exception {
    Scheduler scheduler = heddle.scheduler();
    ExecutorService executor = scheduler.asExecutorService();
    Task<Boolean> waiting =
        heddle.scheduler().spawn(() -> executor.awaitTermination(1, TimeUnit.DAYS));
    untilWaiting(waiting);
    scheduler.close();
    assertThat(waiting.join()).isTrue();
  }

  @Test
  void theNumberOfTasksIsBounded() {
    Scheduler scheduler = heddle.scheduler(settings -> settings.maxTasksPerLoop(1));
    scheduler.spawn(() -> Coroutines.sleep(LONG));
    assertThatThrownBy(() -> scheduler.spawn(() -> 1)).hasMessageContaining("maxTasksPerLoop");
  }

  @Test
  void onlyAFailureThatNobodyJoinsIsLogged() {
    Scheduler scheduler = heddle.scheduler(settings -> settings.clock(new ManualClock()));
    Action<IOException> failing =
        () -> {
          throw new IOException("expected by the test");
        };
    Task<?> forgotten = scheduler.spawn(TaskOptions.DEFAULT.withName("forgotten"), failing);
    Task<?> joinedLate = scheduler.spawn(failing);
    until(() -> forgotten.state().isDone() && joinedLate.state().isDone());
    assertThatThrownBy(joinedLate::join).isInstanceOf(IOException.class);
    scheduler.close();
    assertThat(heddle.logged("nobody joined")).singleElement().asString().contains("forgotten");
  }

  @Test
  void theNextTaskOnAStackSeesNothingOfTheLast() throws Exception {
    StackPool oneStack = heddle.pool(settings -> settings.maxStacks(1));
    Scheduler scheduler = heddle.scheduler(settings -> settings.stackPool(oneStack));
    ClassLoader spawners = Thread.currentThread().getContextClassLoader();
    Thread first =
        scheduler
            .spawn(
                () -> {
                  MDC.put("user", "a");
                  Thread.currentThread().setName("renamed");
                  Thread.currentThread().setContextClassLoader(null);
                  Thread.currentThread().interrupt();
                  return Thread.currentThread();
                })
            .join();
    scheduler
        .spawn(
            TaskOptions.DEFAULT.withName("second"),
            () -> {
              assertThat(Thread.currentThread()).isSameAs(first);
              assertThat(MDC.get("user")).isNull();
              assertThat(first.getName()).isEqualTo("second");
              assertThat(first.getContextClassLoader()).isSameAs(spawners);
              assertThat(first.isInterrupted()).isFalse();
            })
        .join();
  }

  @Test
  void aChildStartsWithACopyOfItsParentsMdc() throws Exception {
    Scheduler scheduler = heddle.scheduler();
    scheduler
        .spawn(
            () -> {
              MDC.put("request", "7");
              Task<String> child =
                  scheduler.spawn(
                      () -> {
                        String inherited = MDC.get("request");
                        MDC.put("request", "changed");
                        return inherited;
                      });
              assertThat(child.join()).isEqualTo("7");
              assertThat(MDC.get("request")).isEqualTo("7");
            })
        .join();
  }

  @Test
  void aTaskThatNeverHasToWaitStillYields() throws Exception {
    Scheduler scheduler = heddle.orderlyScheduler(settings -> settings);
    CompletableFuture<Integer> ready = CompletableFuture.completedFuture(1);
    AtomicBoolean neighbourRan = new AtomicBoolean();
    int operations =
        scheduler
            .spawn(
                () -> {
                  scheduler.spawn(() -> neighbourRan.set(true));
                  int count = 0;
                  while (!neighbourRan.get()) {
                    count += Coroutines.await(ready);
                  }
                  return count;
                })
            .join();
    assertThat(operations).isBetween(2, 256);
  }
}
