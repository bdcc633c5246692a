package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoopsTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private static final TaskOptions ON_FIRST = TaskOptions.DEFAULT.withLoop(0);

  private static int loopIndex() {
    return Task.current().orElseThrow().loopIndex();
  }

  /** Holds its loop, which never hands off, until released. */
  private static int hold(CountDownLatch holding, CountDownLatch release) throws Exception {
    holding.countDown();
    release.await();
    return loopIndex();
  }

  @Test
  void anIdleLoopStealsAllButThePinned() throws Exception {
    Scheduler scheduler = fixture.orderlyScheduler(s -> s.loops(2));
    CountDownLatch stolen = new CountDownLatch(6);
    List<Task<Integer>> pinned = new ArrayList<>();
    List<Task<Integer>> free = new ArrayList<>();
    scheduler
        .spawn(
            ON_FIRST.withPinned(true),
            () ->
                TaskGroup.run(
                    group -> {
                      group.spawn(
                          ON_FIRST.withPinned(true), () -> hold(new CountDownLatch(1), stolen));
                      for (int i = 0; i < 6; i++) {
                        pinned.add(group.spawn(ON_FIRST.withPinned(true), LoopsTest::loopIndex));
                        free.add(
                            group.spawn(
                                () -> {
                                  stolen.countDown();
                                  return loopIndex();
                                }));
                      }
                    }))
        .join();
    assertThat(pinned).map(Task::join).containsOnly(0);
    assertThat(free).map(Task::join).containsOnly(1);
  }

  @Test
  void outsideWorkGoesToWhicheverLoopIsFree() throws Exception {
    Scheduler scheduler = fixture.orderlyScheduler(s -> s.loops(2));
    CountDownLatch holding = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    Task<Integer> holder = scheduler.spawn(ON_FIRST.withPinned(true), () -> hold(holding, release));
    holding.await();
    try {
      for (int i = 0; i < 20; i++) {
        assertThat(scheduler.spawn(LoopsTest::loopIndex).join()).isEqualTo(1);
      }
    } finally {
      release.countDown();
    }
    assertThat(holder.join()).isZero();
  }

  @Test
  void aPinnedTaskStaysThroughEveryKindOfWaitWhileOthersOverflow() throws Exception {
    Scheduler scheduler = fixture.orderlyScheduler(s -> s.loops(2));
    AtomicInteger ran = new AtomicInteger();
    Set<Integer> seen = new HashSet<>();
    scheduler
        .spawn(
            ON_FIRST.withPinned(true),
            () ->
                TaskGroup.run(
                    group -> {
                      for (int i = 0; i < 3000; i++) {
                        scheduler.spawn(ran::incrementAndGet);
                      }
                      while (ran.get() < 3000) {
                        Coroutines.yieldNow();
                        seen.add(loopIndex());
                        Coroutines.blocking(() -> Coroutines.sleep(Duration.ofNanos(1)));
                        group.spawn(TaskOptions.DEFAULT.withLoop(1), () -> 1).join();
                        seen.add(loopIndex());
                      }
                    }))
        .join();
    assertThat(seen).isSubsetOf(0);
    assertThat(ran).hasValue(3000);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aUsersExecutorDrivesTheLoopsAndKeepsItsThread(int loops) throws Exception {
    ExecutorService executor = Executors.newSingleThreadExecutor();
    AtomicInteger turns = new AtomicInteger();
    Executor counting =
        turn -> {
          turns.incrementAndGet();
          executor.execute(turn);
        };
    CountDownLatch release = new CountDownLatch(1);
    try (Scheduler scheduler = fixture.scheduler(s -> s.loops(loops).executor(counting))) {
      Task<Integer> blocked = scheduler.spawn(() -> hold(new CountDownLatch(1), release));
      Channel<Integer> channel = Channel.rendezvous();
      scheduler.spawn(
          () -> {
            Coroutines.sleep(Duration.ofMillis(2));
            channel.send(5);
          });
      assertThat(scheduler.spawn(channel::receive).join()).isEqualTo(5);
      executor.submit(release::countDown).get();
      blocked.join();
      assertThat(turns).hasPositiveValue();
    } finally {
      executor.shutdown();
    }
    assertThat(executor.awaitTermination(30, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void tasksStillEndIfTheExecutorIsShutDownFirst() {
    ExecutorService executor = Executors.newSingleThreadExecutor();
    Scheduler scheduler = fixture.scheduler(s -> s.executor(executor));
    Flow.Run<?> run = Flow.TASK.run(scheduler, Channel.rendezvous()::receive).untilParked();
    executor.shutdown();
    scheduler.close();
    assertThat(run.failure()).isInstanceOf(CancelledException.class);
  }
}
