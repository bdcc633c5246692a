package dev.heddle.coroutine;

import static dev.heddle.coroutine.Fixture.until;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConservationTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private static final int WORKERS = 8;
  private static final int STEPS = 100;

  /** One operation, which may be cut short. */
  private interface Step {
    void run(int worker, Random random) throws Exception;
  }

  /**
   * Keeps every kind of flow stepping, under random timeouts, while random ones are cancelled and
   * replaced. The seed fixes each one's choices, though not how they interleave.
   */
  private void storm(long seed, Step step) throws Exception {
    Scheduler scheduler = fixture.scheduler(s -> s.loops(2));
    Random seeds = new Random(seed);
    AtomicInteger steps = new AtomicInteger();
    List<Flow.Run<?>> runs = new ArrayList<>();
    for (int i = 0; i < WORKERS; i++) {
      runs.add(start(scheduler, i, seeds.nextLong(), step, steps));
    }
    for (int round = 0; round < 30 || steps.get() < WORKERS * STEPS; round++) {
      Coroutines.sleep(Duration.ofNanos(seeds.nextInt(500_000)));
      int victim = seeds.nextInt(WORKERS);
      assertThat(runs.get(victim).cancel().failure()).isInstanceOf(CancelledException.class);
      runs.set(victim, start(scheduler, victim, seeds.nextLong(), step, steps));
    }
    runs.forEach(Flow.Run::cancel);
    assertThat(runs).map(Flow.Run::failure).hasOnlyElementsOfType(CancelledException.class);
    until(
        () ->
            scheduler.stackPool().stats().inUse() == 0 && scheduler.stats().unfinishedTasks() == 0);
  }

  private static Flow.Run<?> start(
      Scheduler scheduler, int worker, long seed, Step step, AtomicInteger steps) {
    Random random = new Random(seed);
    Flow flow = Flow.available().get(random.nextInt(Flow.available().size()));
    return flow.run(
        scheduler,
        () -> {
          while (true) {
            Coroutines.checkCancelled();
            try {
              Duration limit =
                  Duration.ofNanos(random.nextInt(4) == 0 ? random.nextInt(100_000) : 20_000_000);
              Coroutines.withTimeout(limit, () -> step.run(worker, random));
              steps.incrementAndGet();
            } catch (DeadlineException expected) {
              // One of the two ways of being cut short.
            }
          }
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 4})
  void everyItemSentIsReceivedOnce(int capacity) throws Exception {
    List<Channel<Integer>> channels = List.of(Channel.buffered(capacity), Channel.rendezvous());
    AtomicInteger next = new AtomicInteger();
    Queue<Integer> sent = new ConcurrentLinkedQueue<>();
    Queue<Integer> received = new ConcurrentLinkedQueue<>();
    storm(
        capacity,
        (worker, random) -> {
          int item = next.incrementAndGet();
          int pick = random.nextInt(2);
          Channel<Integer> one = channels.get(pick);
          Channel<Integer> other = channels.get(1 - pick);
          if (worker % 4 == 0) {
            one.send(item);
            sent.add(item);
          } else if (worker % 4 == 1) {
            received.add(one.receive());
          } else {
            Select.<Boolean>create()
                .onSend(one, item, () -> sent.add(item))
                .onReceive(random.nextBoolean() ? one : other, received::add)
                .onTimeout(Duration.ofNanos(random.nextInt(300_000)), () -> false)
                .await();
          }
        });
    for (Channel<Integer> channel : channels) {
      channel.close();
      channel.forEach(received::add);
    }
    assertThat(received.stream().sorted().toList())
        .isNotEmpty()
        .isEqualTo(sent.stream().sorted().toList());
  }

  @Test
  void permitsAreNeitherLostNorExceeded() throws Exception {
    TaskSemaphore semaphore = new TaskSemaphore(4);
    AtomicInteger held = new AtomicInteger();
    storm(
        11,
        (worker, random) -> {
          int permits = 1 + random.nextInt(3);
          semaphore.acquire(permits);
          try {
            assertThat(held.addAndGet(permits)).isLessThanOrEqualTo(4);
            Coroutines.yieldNow();
          } finally {
            held.addAndGet(-permits);
            semaphore.release(permits);
          }
        });
    assertThat(semaphore.availablePermits()).isEqualTo(4);
    assertThat(semaphore.tryAcquire(4)).as("nobody is left in the queue").isTrue();
  }

  @Test
  void locksExcludeAndEndUpFree() throws Exception {
    Mutex mutex = new Mutex();
    ReadWriteMutex shared = new ReadWriteMutex();
    AtomicInteger inMutex = new AtomicInteger();
    AtomicInteger inShared = new AtomicInteger();
    storm(
        12,
        (worker, random) -> {
          switch (random.nextInt(4)) {
            case 0 -> mutex.withLock(() -> occupy(inMutex, WORKERS));
            case 1 -> shared.withWriteLock(() -> occupy(inShared, WORKERS));
            default -> shared.withReadLock(() -> occupy(inShared, 1));
          }
        });
    assertThat(mutex.tryLock()).isTrue();
    assertThat(shared.tryLockWrite()).isTrue();
  }

  private static void occupy(AtomicInteger room, int places) {
    try {
      assertThat(room.addAndGet(places)).isLessThanOrEqualTo(WORKERS);
      Coroutines.yieldNow();
    } finally {
      room.addAndGet(-places);
    }
  }

  @Test
  void noChildOrGeneratorOutlivesItsGroupOrKeepsItsStack() throws Exception {
    Scheduler children = fixture.scheduler(s -> s.loops(2));
    storm(
        13,
        (worker, random) -> {
          AtomicInteger alive = new AtomicInteger();
          try {
            TaskGroup.run(
                children,
                group -> {
                  group.limitConcurrency(2);
                  for (int i = random.nextInt(4); i > 0; i--) {
                    boolean fails = random.nextInt(8) == 0;
                    group.spawn(() -> child(alive, fails));
                  }
                });
          } catch (IOException expected) {
            // A child's failure is a third way of cutting its siblings short.
          } finally {
            assertThat(alive).hasValue(0);
          }
        });
  }

  private static void child(AtomicInteger alive, boolean fails) throws IOException {
    int siblings = alive.getAndIncrement();
    try (Generator<Integer> generator =
        Generator.of(
            out -> {
              Coroutines.yieldNow();
              out.emit(1);
            })) {
      assertThat(siblings).isLessThan(2);
      generator.iterator().next();
      if (fails) {
        throw new IOException("a child failed");
      }
    } finally {
      alive.decrementAndGet();
    }
  }

  @Test
  void anOverflowInsideAnOperationLeavesEveryPrimitiveIntact() throws Exception {
    Channel<Integer> channel = Channel.buffered(100_000);
    TaskSemaphore permits = new TaskSemaphore(0);
    int[] completed = new int[2];
    fixture
        .scheduler()
        .spawn(StackClass.IO, () -> sendWhileUnwinding(channel, permits, completed))
        .join();
    assertThat(channel.size()).isPositive().isEqualTo(completed[0]);
    assertThat(permits.availablePermits()).isEqualTo(completed[1]);
  }

  /** Tries the operations at every depth, from the very end of the stack upwards. */
  private static void sendWhileUnwinding(
      Channel<Integer> channel, TaskSemaphore permits, int[] completed) {
    try {
      sendWhileUnwinding(channel, permits, completed);
    } catch (StackOverflowError expected) {
      // The next frame up has a little more room.
    }
    channel.send(1);
    completed[0]++;
    permits.release();
    completed[1]++;
  }
}
