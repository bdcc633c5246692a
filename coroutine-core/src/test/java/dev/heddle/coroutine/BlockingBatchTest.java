package dev.heddle.coroutine;

import static dev.heddle.coroutine.Fixture.until;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tasks that are declared blocking and become ready together, so that they may share stacks. */
class BlockingBatchTest {
  private static final TaskOptions BLOCKING = TaskOptions.DEFAULT.withBlocking(true);

  @RegisterExtension final Fixture heddle = new Fixture();

  @Test
  void allBeginAlthoughNoneEnds() throws Exception {
    StackPool pool =
        heddle.pool(p -> p.preallocate(StackClass.STANDARD, 40).preallocate(StackClass.IO, 8));
    Scheduler scheduler = heddle.scheduler(s -> s.stackPool(pool));
    CountDownLatch begun = new CountDownLatch(36);
    Action<InterruptedException> meet =
        () -> {
          begun.countDown();
          begun.await();
        };
    Callable<List<Task<?>>> spawnAll =
        () -> {
          List<Task<?>> tasks = new ArrayList<>();
          for (int i = 0; i < 36; i++) {
            StackClass size = i % 18 < 15 ? StackClass.STANDARD : StackClass.IO;
            tasks.add(scheduler.spawn(BLOCKING.withStackClass(size), meet));
          }
          return tasks;
        };
    for (Task<?> task : scheduler.spawn(spawnAll).join()) {
      task.join();
    }
    assertThat(begun.getCount()).isZero();
  }

  @Test
  void theyBeginBeforeALaterTaskHoldsTheLoop() throws Exception {
    Scheduler scheduler = heddle.orderlyScheduler(s -> s);
    CountDownLatch begun = new CountDownLatch(5);
    Callable<Task<?>> spawnAll =
        () -> {
          for (int i = 0; i < 5; i++) {
            scheduler.spawn(BLOCKING, () -> begun.countDown());
          }
          return scheduler.spawn(() -> begun.await());
        };
    scheduler.spawn(spawnAll).join().join();
    assertThat(scheduler.stats().handOffs()).isZero();
  }

  @Test
  void eachRunsOnceOnAThreadThatLooksNew() throws Exception {
    int count = 20_000;
    StackPool pool = heddle.pool(p -> p.maxStacks(48));
    Scheduler scheduler = heddle.scheduler(s -> s.loops(2).stackPool(pool));
    AtomicIntegerArray runs = new AtomicIntegerArray(count);
    Random random = new Random(9);
    for (int first = 0; first < count; first += 100) {
      List<Task<Boolean>> kept = new ArrayList<>();
      for (int i = first; i < first + 100; i++) {
        int index = i;
        boolean yields = random.nextInt(10) == 0;
        Callable<Boolean> body =
            () -> {
              Thread self = Thread.currentThread();
              boolean fresh = !self.isInterrupted() && self.getName().equals("job-" + index);
              if (yields) {
                Coroutines.yieldNow();
              }
              self.interrupt();
              return runs.incrementAndGet(index) == 1 && fresh;
            };
        Task<Boolean> task = scheduler.spawn(BLOCKING.withName("job-" + index), body);
        if (random.nextInt(10) == 0) {
          task.cancel();
        } else {
          kept.add(task);
        }
      }
      assertThat(scheduler.dump().tasks()).extracting(TaskDump.Entry::id).doesNotHaveDuplicates();
      for (Task<Boolean> task : kept) {
        assertThat(task.join()).as("%s", task).isTrue();
      }
    }
    until(() -> scheduler.stats().unfinishedTasks() == 0 && pool.stats().inUse() == 0);
  }
}
