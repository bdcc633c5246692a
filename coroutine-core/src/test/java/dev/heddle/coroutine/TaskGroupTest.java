package dev.heddle.coroutine;

import static dev.heddle.coroutine.Fixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TaskGroupTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private final Channel<String> never = Channel.rendezvous();
  private final WaitGroup started = new WaitGroup();
  private final AtomicInteger cleanedUp = new AtomicInteger();

  /** Spawns a child that waits to be cancelled, and then takes its time to end. */
  private Task<?> spawnSlowToEnd(TaskGroup group, Action<?> lastStep) {
    started.add(1);
    return group.spawn(
        () -> {
          try {
            started.done();
            never.receive();
          } finally {
            Coroutines.shielded(() -> Coroutines.sleep(Duration.ofMillis(2)));
            cleanedUp.incrementAndGet();
            lastStep.run();
          }
        });
  }

  private static Action<Exception> throwing(Exception failure) {
    return () -> {
      throw failure;
    };
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void waitsForChildrenAndTheirSiblingsThatNobodyJoins(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    Callable<Integer> work =
        () ->
            TaskGroup.call(
                    scheduler,
                    group -> {
                      group.spawn(
                          () -> {
                            Coroutines.sleep(Duration.ofMillis(2));
                            group.spawn(cleanedUp::incrementAndGet);
                          });
                      return 40;
                    })
                + cleanedUp.get();
    assertThat(flow.call(scheduler, work).join()).isEqualTo(41);
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void aCancelledOwnerStillWaitsForItsChildren(Flow flow) {
    Scheduler scheduler = fixture.scheduler();
    WaitGroup spawned = new WaitGroup();
    spawned.add(1);
    Flow.Run<?> owner =
        flow.run(
            scheduler,
            () ->
                TaskGroup.run(
                    scheduler,
                    group -> {
                      spawnSlowToEnd(group, () -> {});
                      spawnSlowToEnd(group, () -> {});
                      spawned.done();
                    }));
    spawned.await();
    started.await();
    assertThat(owner.untilParked().cancel().failure()).isInstanceOf(CancelledException.class);
    assertThat(cleanedUp).hasValue(2);
  }

  @Test
  void theFirstFailureCancelsTheRestAndLaterOnesAreSuppressedOnce() {
    IOException first = new IOException("first");
    IOException later = new IOException("later");
    Throwable thrown =
        catchThrowable(
            () ->
                TaskGroup.run(
                    fixture.scheduler(),
                    group -> {
                      spawnSlowToEnd(group, () -> {});
                      Task<?> second = spawnSlowToEnd(group, throwing(later));
                      spawnSlowToEnd(group, () -> Coroutines.shielded(second::join));
                      started.await();
                      Task<?> failing = Coroutines.shielded(() -> group.spawn(throwing(first)));
                      assertThatThrownBy(never::receive).isInstanceOf(CancelledException.class);
                      Coroutines.shielded(failing::join);
                    }));
    assertThat(thrown).isSameAs(first);
    assertThat(thrown.getSuppressed()).containsExactly(later);
    assertThat(cleanedUp).hasValue(3);
    assertThat(fixture.logged("nobody joined")).isEmpty();
  }

  @Test
  void aFailureOfTheBodyCancelsTheChildren() {
    AssertionError failure = new AssertionError("body");
    assertThatThrownBy(
            () ->
                TaskGroup.run(
                    fixture.scheduler(),
                    group -> {
                      spawnSlowToEnd(group, () -> {});
                      started.await();
                      throw failure;
                    }))
        .isSameAs(failure)
        .hasNoSuppressedExceptions();
    assertThat(cleanedUp).hasValue(1);
  }

  @Test
  void cancelAllEndsTheChildrenButNotTheBodyAndTheCountsShowIt() throws Exception {
    TaskGroup ended =
        TaskGroup.call(
            fixture.scheduler(),
            group -> {
              group.spawn(() -> 1).join();
              Task<?> single = spawnSlowToEnd(group, () -> {});
              spawnSlowToEnd(group, () -> {});
              spawnSlowToEnd(group, () -> {});
              started.await();
              single.cancel();
              until(
                  () ->
                      group
                          .countsByState()
                          .equals(
                              Map.of(
                                  Task.State.READY,
                                  0L,
                                  Task.State.RUNNING,
                                  0L,
                                  Task.State.WAITING,
                                  2L,
                                  Task.State.SUCCEEDED,
                                  1L,
                                  Task.State.FAILED,
                                  0L,
                                  Task.State.CANCELLED,
                                  1L)));
              group.cancelAll();
              group.spawn(throwing(new IOException("never starts")));
              Coroutines.checkCancelled();
              return group;
            });
    assertThat(ended.countsByState()).containsEntry(Task.State.CANCELLED, 4L);
    assertThatThrownBy(() -> ended.spawn(() -> 1)).hasMessageContaining("has ended");
  }

  @Test
  void theLimitParksSpawnAndACancelledSpawnStartsNothing() throws Exception {
    Scheduler scheduler = fixture.scheduler();
    Channel<String> go = Channel.rendezvous();
    TaskGroup.run(
        scheduler,
        group -> {
          group.limitConcurrency(2);
          group.spawn(go::receive);
          group.spawn(go::receive);
          Callable<Task<Integer>> spawn = () -> group.spawn(cleanedUp::incrementAndGet);
          Flow.Run<?> quitter = Flow.TASK.call(scheduler, spawn).untilParked();
          Flow.Run<Task<Integer>> patient = Flow.TASK.call(scheduler, spawn).untilParked();
          assertThat(quitter.cancel().failure()).isInstanceOf(CancelledException.class);
          assertThat(cleanedUp).hasValue(0);
          go.send("one");
          patient.join().join();
          go.send("two");
        });
    assertThat(cleanedUp).hasValue(1);
  }

  @Test
  void aRefusedChildFailsTheGroup() {
    StackPool pool = fixture.pool(p -> p.maxStacks(2).maxWait(Duration.ofMillis(1)));
    Scheduler scheduler = fixture.scheduler(s -> s.stackPool(pool));
    assertThatThrownBy(
            () ->
                TaskGroup.run(
                    scheduler,
                    group -> {
                      for (int i = 0; i < 3; i++) {
                        group.spawn(never::receive);
                      }
                    }))
        .isInstanceOf(StackBudgetException.class);
  }

  @Test
  void aRejectedSpawnGivesItsPlaceBack() throws Exception {
    int result =
        TaskGroup.call(
            fixture.scheduler(),
            group -> {
              group.limitConcurrency(1);
              assertThatThrownBy(() -> group.spawn(TaskOptions.DEFAULT.withLoop(9), () -> 1))
                  .hasMessageContaining("no loop 9");
              return group.spawn(() -> 2).join();
            });
    assertThat(result).isEqualTo(2);
  }

  @Test
  void closingTheSchedulerUnderAPlainThreadsGroupIsNoSuccess() {
    Scheduler scheduler = fixture.scheduler();
    assertThatThrownBy(
            () ->
                TaskGroup.run(
                    scheduler,
                    group -> {
                      spawnSlowToEnd(group, () -> {});
                      started.await();
                      scheduler.close();
                    }))
        .isInstanceOf(CancelledException.class);
  }

  @Test
  @Tag("once")
  void aLongLivedGroupForgetsChildrenThatHaveEnded() throws Exception {
    TaskGroup.run(
        fixture.scheduler(),
        group -> {
          WeakReference<Task<?>> child = new WeakReference<>(group.spawn(() -> new byte[1]));
          until(() -> group.countsByState().get(Task.State.SUCCEEDED) == 1);
          until(
              () -> {
                System.gc();
                return child.get() == null;
              });
        });
  }

  @Test
  void aPlainThreadGetsASchedulerForTheCall() throws Exception {
    Scheduler own =
        TaskGroup.call(group -> group.spawn(() -> Scheduler.current().orElseThrow()).join());
    assertThatThrownBy(() -> own.spawn(() -> 1)).hasMessageContaining("closed");
  }
}
