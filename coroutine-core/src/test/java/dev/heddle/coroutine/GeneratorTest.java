package dev.heddle.coroutine;

import static dev.heddle.coroutine.Fixture.until;
import static dev.heddle.coroutine.Fixture.untilWaiting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GeneratorTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private final List<Object> events = new CopyOnWriteArrayList<>();
  private final ManualClock clock = new ManualClock();

  private Generator<Integer> naturals() {
    return Generator.of(
        out -> {
          try {
            for (int i = 0; ; i++) {
              events.add(i);
              out.emit(i);
            }
          } finally {
            events.add("closed");
          }
        });
  }

  @Test
  void isLazyAndItsStreamClosesIt() {
    try (Stream<Integer> stream = naturals().stream()) {
      assertThat(events).isEmpty();
      assertThat(stream.limit(2).toList()).containsExactly(0, 1);
    }
    assertThat(events).containsExactly(0, 1, "closed");
  }

  @Test
  void carriesNullAndNeedsNoCloseAtItsEnd() {
    Iterator<String> items = Generator.<String>of(out -> out.emit(null)).iterator();
    assertThat(items.hasNext() && items.hasNext()).isTrue();
    assertThat(items.next()).isNull();
    assertThatThrownBy(items::next).isInstanceOf(NoSuchElementException.class);
    assertThat(StackPool.shared().stats().inUse()).isZero();
  }

  @Test
  void aFailureReachesTheConsumerAfterTheItemsBeforeIt() {
    IOException failure = new IOException();
    Generator<Integer> generator =
        Generator.of(
            out -> {
              out.emit(1);
              throw failure;
            });
    assertThatThrownBy(() -> generator.forEach(events::add)).isSameAs(failure);
    assertThat(events).containsExactly(1);
  }

  @Test
  void onlyItsOwnBodyCanEmit() {
    Generator<Integer> generator =
        Generator.of(out -> Coroutine.create(() -> out.emit(1)).resume());
    assertThatThrownBy(generator.iterator()::next).hasMessageContaining("own body");
  }

  @Test
  void aWaitParksTheWholeChainAndACancellationUnwindsIt() throws Exception {
    Scheduler scheduler = fixture.orderlyScheduler(s -> s);
    Channel<Integer> source = Channel.rendezvous();
    Task<?> consumer =
        scheduler.spawn(
            () -> {
              try (Generator<Integer> inner = Generator.of(out -> source.forEach(out::emit));
                  Generator<Integer> doubled =
                      Generator.of(out -> inner.forEach(n -> out.emit(2 * n)))) {
                doubled.forEach(events::add);
              }
            });
    scheduler.spawn(() -> source.send(21)).join();
    until(() -> events.contains(42));
    untilWaiting(consumer);
    consumer.cancel();
    assertThatThrownBy(consumer::join).isInstanceOf(CancelledException.class);
    until(() -> scheduler.stackPool().stats().inUse() == 0);
  }

  @Test
  void aTimeoutLeftOpenAcrossAnEmitDoesNotReachTheConsumer() throws Exception {
    fixture
        .scheduler(s -> s.clock(clock))
        .spawn(
            () -> {
              try (Generator<Integer> generator =
                  Generator.of(
                      out ->
                          Coroutines.withTimeout(
                              Duration.ofHours(1),
                              () -> {
                                out.emit(1);
                                Coroutines.sleep(Duration.ofDays(1));
                              }))) {
                Iterator<Integer> items = generator.iterator();
                items.next();
                clock.advance(Duration.ofHours(2));
                Coroutines.yieldNow();
                assertThat(Task.current().orElseThrow().deadlineNanos()).isEmpty();
                assertThatThrownBy(items::next).isInstanceOf(DeadlineException.class);
              }
            })
        .join();
  }

  @Test
  void aShieldLeftOpenAcrossAnEmitDoesNotCoverTheConsumer() throws Exception {
    fixture
        .scheduler()
        .spawn(
            () -> {
              try (Generator<Integer> generator =
                  Generator.of(
                      out ->
                          Coroutines.shielded(
                              () -> {
                                out.emit(1);
                                Coroutines.yieldNow();
                                out.emit(2);
                              }))) {
                Iterator<Integer> items = generator.iterator();
                items.next();
                Task.current().orElseThrow().cancel();
                assertThatThrownBy(Coroutines::yieldNow).isInstanceOf(CancelledException.class);
                assertThat(items.next()).isEqualTo(2);
              }
            })
        .join();
  }

  @Test
  void anOpenTimeoutFollowsItsGeneratorToAnotherConsumer() throws Exception {
    Scheduler scheduler = fixture.scheduler(s -> s.clock(clock));
    try (Generator<Integer> generator =
        Generator.of(
            out ->
                Coroutines.withTimeout(
                    Duration.ofHours(1),
                    () -> {
                      out.emit(1);
                      Coroutines.sleep(Duration.ofDays(1));
                    }))) {
      scheduler.spawn(generator.iterator()::next).join();
      Flow.Run<?> second = Flow.TASK.call(scheduler, generator.iterator()::next).untilParked();
      assertThat(second.cancel().failure()).isInstanceOf(CancelledException.class);
    }
  }

  @Test
  void closingAGeneratorEndsTheGroupThatIsOpenInIt() throws Exception {
    Task<?> child =
        fixture
            .scheduler()
            .spawn(
                () -> {
                  try (Generator<Task<?>> generator =
                      Generator.of(
                          out ->
                              TaskGroup.run(
                                  group ->
                                      out.emit(
                                          group.spawn(
                                              () -> Coroutines.sleep(Duration.ofDays(1))))))) {
                    return generator.iterator().next();
                  }
                })
            .join();
    assertThat(child.state()).isEqualTo(Task.State.CANCELLED);
  }

  @Test
  void aGroupCanFeedAGeneratorAndFailIt() throws Exception {
    IOException failure = new IOException();
    Channel<Integer> results = Channel.rendezvous();
    fixture
        .scheduler()
        .spawn(
            () -> {
              try (Generator<Integer> generator =
                  Generator.of(
                      out ->
                          TaskGroup.run(
                              group -> {
                                group.spawn(
                                    () -> {
                                      results.send(1);
                                      throw failure;
                                    });
                                results.forEach(out::emit);
                              }))) {
                assertThatThrownBy(() -> generator.forEach(events::add)).isSameAs(failure);
                Coroutines.checkCancelled();
              }
            })
        .join();
    assertThat(events).containsExactly(1);
  }
}
