package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TimeoutTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private static final Duration HOUR = Duration.ofHours(1);
  private final ManualClock clock = new ManualClock();
  private final Channel<String> channel = Channel.buffered(1);

  private Scheduler scheduler() {
    return fixture.scheduler(s -> s.clock(clock));
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void endsAWaitAndLeavesTheCallerUncancelled(Flow flow) throws Exception {
    flow.run(
            fixture.scheduler(),
            () -> {
              assertThatThrownBy(
                      () -> Coroutines.withTimeout(Duration.ofMillis(1), channel::receive))
                  .isInstanceOf(DeadlineException.class);
              channel.send("in time");
              assertThat(Coroutines.withTimeout(HOUR, channel::receive)).isEqualTo("in time");
            })
        .join();
  }

  private Flow.Run<String> nested(Duration outer, Duration inner) {
    return Flow.TASK
        .call(
            scheduler(),
            () ->
                Coroutines.withTimeout(
                    outer,
                    () -> {
                      try {
                        return Coroutines.withTimeout(inner, channel::receive);
                      } catch (DeadlineException e) {
                        Coroutines.yieldNow();
                        return "inner";
                      }
                    }))
        .untilParked();
  }

  @Test
  void eachNestedTimeoutIsReportedAtItsOwnLevel() throws Exception {
    Flow.Run<String> innerFirst = nested(HOUR.multipliedBy(2), HOUR);
    Flow.Run<String> outerFirst = nested(HOUR, HOUR.multipliedBy(2));
    clock.advance(HOUR);
    assertThat(innerFirst.join()).isEqualTo("inner");
    assertThat(outerFirst.failure())
        .isInstanceOf(DeadlineException.class)
        .hasMessageContaining("3600000 ms");
  }

  @Test
  void aCancellationFromOutsideIsNoDeadline() {
    assertThat(nested(HOUR, HOUR).cancel().failure()).isInstanceOf(CancelledException.class);
  }

  @Test
  void anInterruptIsNoDeadlineEvenWhenLate() {
    Action<RuntimeException> interruptedWait =
        () -> {
          Thread.currentThread().interrupt();
          channel.receive();
        };
    Flow.Run<?> run =
        Flow.PLATFORM_THREAD.run(
            scheduler(), () -> Coroutines.withTimeout(Duration.ZERO, interruptedWait));
    assertThat(run.failure()).isInstanceOf(CancelledException.class);
  }

  @Test
  void closingAGeneratorInsideItsExpiredTimeoutIsNoDeadline() {
    Generator<String> generator =
        Generator.of(
            out -> {
              try {
                Coroutines.withTimeout(Duration.ZERO, () -> out.emit("item"));
              } finally {
                assertThatThrownBy(() -> Coroutines.withTimeout(Duration.ZERO, channel::receive))
                    .isInstanceOf(DeadlineException.class);
                channel.send("cleaned up");
              }
            });
    assertThat(generator.iterator().next()).isEqualTo("item");
    generator.close();
    assertThat(channel.tryReceive()).isEqualTo("cleaned up");
  }

  @Test
  void aLateBodyFailsUnlessThatWouldLoseAnItem() throws Exception {
    scheduler()
        .spawn(
            () -> {
              assertThatThrownBy(() -> Coroutines.withTimeout(HOUR, () -> clock.advance(HOUR)))
                  .isInstanceOf(DeadlineException.class);
              channel.send("item");
              assertThatThrownBy(() -> Coroutines.withTimeout(Duration.ZERO, channel::receive))
                  .isInstanceOf(DeadlineException.class);
              String late =
                  Coroutines.withTimeout(
                      HOUR,
                      () -> {
                        String item = channel.receive();
                        clock.advance(HOUR);
                        return item;
                      });
              assertThat(late).isEqualTo("item");
            })
        .join();
  }

  @Test
  void reachesTheChildrenOfNestedGroups() {
    Flow.Run<?> parent =
        Flow.TASK.run(
            scheduler(),
            () ->
                Coroutines.withTimeout(
                    HOUR,
                    () ->
                        TaskGroup.run(
                            outer ->
                                outer.spawn(
                                    () ->
                                        TaskGroup.run(
                                            inner ->
                                                inner.spawn(
                                                    () -> {
                                                      channel.send("started");
                                                      Coroutines.sleep(Duration.ofDays(1));
                                                    }))))));
    channel.receive();
    clock.advance(HOUR);
    assertThat(parent.failure()).isInstanceOf(DeadlineException.class);
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void shieldedCleanupWaitsAndTheCancellationAppliesAfterIt(Flow flow) {
    Channel<String> farewell = Channel.rendezvous();
    Flow.Run<?> run =
        flow.run(
            fixture.scheduler(),
            () -> {
              try {
                channel.receive();
              } catch (CancelledException e) {
                Coroutines.shielded(
                    () -> {
                      assertThatThrownBy(
                              () -> Coroutines.withTimeout(Duration.ofMillis(1), channel::receive))
                          .isInstanceOf(DeadlineException.class);
                      farewell.send("bye");
                    });
              }
              channel.receive();
            });
    run.untilParked().cancel();
    assertThat(farewell.receive()).isEqualTo("bye");
    assertThat(run.failure()).isInstanceOf(CancelledException.class);
  }
}
