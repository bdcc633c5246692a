package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SelectTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private final Channel<String> words = Channel.rendezvous();
  private final Channel<Integer> numbers = Channel.rendezvous();
  private final Select<String> either =
      Select.<String>create()
          .onReceive(words, word -> "got " + word)
          .onSend(numbers, 7, () -> "sent");

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void exactlyOneCaseHappensAndNoneIfCancelled(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    Flow.Run<String> first = flow.call(scheduler, either::await).untilParked();
    words.send("hi");
    assertThat(numbers.tryReceive()).isNull();
    assertThat(first.join()).isEqualTo("got hi");

    Flow.Run<String> second = flow.call(scheduler, either::await).untilParked();
    assertThat(numbers.receive()).isEqualTo(7);
    assertThat(words.trySend("unwanted")).isFalse();
    assertThat(second.join()).isEqualTo("sent");

    assertThat(flow.call(scheduler, either::await).untilParked().cancel().failure())
        .isInstanceOf(CancelledException.class);
    assertThat(numbers.tryReceive()).isNull();
    assertThat(words.trySend("unwanted")).isFalse();
  }

  @Test
  void readyCasesAreEquallyLikelyWhereverTheyStand() throws Exception {
    Select<Integer> select = Select.create();
    for (int i = 0; i < 6; i++) {
      int index = i;
      Channel<Integer> channel = Channel.buffered(i == 0 || i == 1 || i == 5 ? 6000 : 0);
      select = select.onSend(channel, i, () -> index);
    }
    int[] chosen = new int[6];
    for (int i = 0; i < 6000; i++) {
      chosen[select.await()]++;
    }
    // More than eight standard deviations wide.
    assertThat(List.of(chosen[0], chosen[1], chosen[5])).allMatch(n -> n > 1700 && n < 2300);
  }

  @Test
  void theDefaultRunsOnlyIfNothingIsReady() throws Exception {
    Select<String> orElse = either.onDefault(() -> "nothing");
    assertThat(orElse.await()).isEqualTo("nothing");
    Flow.TASK.run(fixture.scheduler(), () -> words.send("hi")).untilParked();
    assertThat(orElse.await()).isEqualTo("got hi");
  }

  @Test
  void theTimeoutGoesByTheSchedulersClock() throws Exception {
    ManualClock clock = new ManualClock();
    Scheduler scheduler = fixture.scheduler(s -> s.clock(clock));
    Select<String> timed = either.onTimeout(Duration.ofHours(1), () -> "late");
    Flow.Run<String> early = Flow.TASK.call(scheduler, timed::await).untilParked();
    clock.advance(Duration.ofMinutes(59));
    words.send("hi");
    assertThat(early.join()).isEqualTo("got hi");
    Flow.Run<String> late = Flow.TASK.call(scheduler, timed::await).untilParked();
    clock.advance(Duration.ofHours(1));
    assertThat(late.join()).isEqualTo("late");
    assertThat(numbers.tryReceive()).isNull();
  }

  @Test
  void aSelectNeverMeetsItself() throws Exception {
    Select<String> both =
        Select.<String>create().onReceive(words, word -> word).onSend(words, "own", () -> "sent");
    assertThat(both.onTimeout(Duration.ofMillis(2), () -> "alone").await()).isEqualTo("alone");
    Flow.Run<String> other = Flow.TASK.call(fixture.scheduler(), both::await);
    assertThat(List.of(both.await(), other.join())).containsExactlyInAnyOrder("own", "sent");
  }

  @Test
  void closingAndFailingAreDistinct() throws Exception {
    Select<String> handled = Select.<String>create().onReceive(words, word -> word, () -> "end");
    Flow.Run<String> parked = Flow.TASK.call(fixture.scheduler(), handled::await).untilParked();
    words.close();
    assertThat(parked.join()).isEqualTo("end");
    assertThatThrownBy(either::await).isInstanceOf(ChannelClosedException.class);
    numbers.fail(new IOException());
    assertThatThrownBy(Select.create().onReceive(numbers, n -> n, () -> "end")::await)
        .isInstanceOf(ChannelFailedException.class);
    assertThatThrownBy(Select.create().onSend(numbers, 1, () -> "sent")::await)
        .isInstanceOf(ChannelFailedException.class);
  }

  @Test
  void aTickerKeepsItsBeatAndMergesMissedTicks() throws Exception {
    ManualClock clock = new ManualClock();
    Scheduler scheduler = fixture.scheduler(s -> s.clock(clock));
    Ticker ticker = scheduler.spawn(() -> Ticker.every(Duration.ofMinutes(10))).join();
    Select<String> select = either.onTick(ticker, () -> "tick");
    Select<String> poll = select.onDefault(() -> "none");

    Flow.Run<String> parked = Flow.TASK.call(scheduler, select::await).untilParked();
    clock.advance(Duration.ofMinutes(13));
    assertThat(parked.join()).isEqualTo("tick");
    clock.advance(Duration.ofMinutes(6));
    assertThat(poll.await()).isEqualTo("none");
    Flow.Run<?> waiting = Flow.TASK.run(scheduler, ticker::await).untilParked();
    clock.advance(Duration.ofMinutes(1));
    waiting.join();
    clock.advance(Duration.ofMinutes(55));
    assertThat(List.of(poll.await(), poll.await())).containsExactly("tick", "none");
  }

  @Test
  void aTickerOnAPlainThreadGoesByTheSystemClock() {
    long start = System.nanoTime();
    Ticker ticker = Ticker.every(Duration.ofMillis(2));
    ticker.await();
    ticker.await();
    assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(4_000_000);
  }

  @Test
  void misuseIsNamed() {
    assertThatThrownBy(Select.create()::await).hasMessageContaining("no cases");
    assertThatThrownBy(() -> either.onDefault(() -> "").onTimeout(Duration.ZERO, () -> ""))
        .hasMessageContaining("one timeout or one default");
    assertThatThrownBy(() -> Ticker.every(Duration.ZERO)).hasMessageContaining("positive");
  }
}
