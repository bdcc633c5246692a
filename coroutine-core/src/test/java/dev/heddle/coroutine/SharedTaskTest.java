package dev.heddle.coroutine;

import static dev.heddle.coroutine.Fixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SharedTaskTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @Test
  void beforeJdk21AskingForItFailsWithTheCure() {
    assumeFalse(Flow.HAS_VIRTUAL_THREADS);
    assertThatThrownBy(() -> fixture.scheduler().spawn(StackClass.SHARED, () -> 1))
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageContainingAll("SHARED", "JDK 21", "StackClass.IO");
  }

  @Test
  void aBareCoroutineCannotBeShared() {
    assertThatThrownBy(() -> Coroutine.create(StackClass.SHARED, () -> {}))
        .hasMessageContaining("is for tasks");
  }

  @Test
  void parkedTasksHoldNoStackAndWakeByTheSchedulersClock() throws Exception {
    assumeTrue(Flow.HAS_VIRTUAL_THREADS);
    ManualClock clock = new ManualClock();
    Scheduler scheduler = fixture.scheduler(s -> s.clock(clock));
    Task<String> sample =
        TaskGroup.call(
            scheduler,
            group -> {
              Task<String> last = null;
              for (int i = 0; i < 2000; i++) {
                last =
                    group.spawn(
                        StackClass.SHARED,
                        () -> {
                          Coroutines.sleep(Duration.ofDays(1));
                          return Thread.currentThread().toString();
                        });
              }
              until(() -> group.countsByState().get(Task.State.WAITING) == 2000);
              assertThat(scheduler.stackPool().stats().live()).isZero();
              clock.advance(Duration.ofDays(1));
              return last;
            });
    assertThat(sample.join()).startsWith("VirtualThread");
  }

  @Test
  void closingTheSchedulerCancelsThem() {
    assumeTrue(Flow.HAS_VIRTUAL_THREADS);
    Scheduler scheduler = fixture.scheduler();
    Flow.Run<?> run = Flow.SHARED_TASK.run(scheduler, Channel.rendezvous()::receive).untilParked();
    scheduler.close();
    assertThat(run.failure()).isInstanceOf(CancelledException.class);
  }
}
