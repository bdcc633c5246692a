package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ChannelTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void itemsArriveInOrderUntilTheClose(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    List<Integer> items = IntStream.range(0, 300).boxed().toList();
    for (int capacity : new int[] {0, 1, 7}) {
      Channel<Integer> channel = Channel.buffered(capacity);
      Flow.Run<?> sender =
          flow.run(
              scheduler,
              () -> {
                try (channel) {
                  items.forEach(channel::send);
                }
              });
      List<Integer> received = new ArrayList<>();
      flow.run(scheduler, () -> channel.forEach(received::add)).join();
      sender.join();
      assertThat(received).isEqualTo(items);
    }
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void aCancelledWaitMovesNothing(Flow flow) {
    Scheduler scheduler = fixture.scheduler();
    Channel<String> channel = Channel.rendezvous();
    assertThat(flow.run(scheduler, () -> channel.send("lost")).untilParked().cancel().failure())
        .isInstanceOf(CancelledException.class);
    assertThat(channel.tryReceive()).isNull();
    assertThat(flow.call(scheduler, channel::receive).untilParked().cancel().failure())
        .isInstanceOf(CancelledException.class);
    assertThat(channel.trySend("unwanted")).isFalse();
  }

  @Test
  void aFullBufferParksSendersWhoGoOnInOrder() throws Exception {
    Scheduler scheduler = fixture.scheduler();
    Channel<Integer> channel = Channel.buffered(2);
    assertThat(List.of(channel.trySend(1), channel.trySend(2), channel.trySend(0)))
        .containsExactly(true, true, false);
    Flow.Run<?> third = Flow.TASK.run(scheduler, () -> channel.send(3)).untilParked();
    Flow.TASK.run(scheduler, () -> channel.send(4)).untilParked();
    assertThat(channel.receive()).isEqualTo(1);
    third.join();
    assertThat(channel.size()).isEqualTo(channel.capacity());
    assertThat(List.of(channel.receive(), channel.receive(), channel.receive()))
        .containsExactly(2, 3, 4);
  }

  @Test
  void closeKeepsTheBufferAndTurnsParkedStrandsAway() {
    Scheduler scheduler = fixture.scheduler();
    Channel<String> full = Channel.buffered(1);
    Channel<String> empty = Channel.buffered(1);
    full.send("kept");
    List<Flow.Run<?>> parked = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      parked.add(Flow.TASK.run(scheduler, () -> full.send("refused")).untilParked());
      parked.add(Flow.TASK.call(scheduler, empty::receive).untilParked());
    }
    full.close();
    full.fail(new IOException("too late to count"));
    empty.close();
    assertThat(parked).allMatch(run -> run.failure() instanceof ChannelClosedException);
    assertThat(full.isClosed()).isTrue();
    assertThatThrownBy(() -> full.trySend("late")).isInstanceOf(ChannelClosedException.class);
    assertThat(full.receiveOrNull()).isEqualTo("kept");
    assertThat(full.receiveOrNull()).isNull();
    assertThatThrownBy(full::tryReceive).isInstanceOf(ChannelClosedException.class);
    assertThatThrownBy(full.iterator()::next).isInstanceOf(NoSuchElementException.class);
  }

  @Test
  void aFailureFollowsTheBufferedItemsAndIsNoEnd() {
    Channel<String> channel = Channel.buffered(1);
    IOException cause = new IOException("disk");
    channel.send("before");
    channel.fail(cause);
    List<String> seen = new ArrayList<>();
    assertThatThrownBy(() -> channel.forEach(seen::add))
        .isInstanceOf(ChannelFailedException.class)
        .cause()
        .isSameAs(cause);
    assertThat(seen).containsExactly("before");
    assertThatThrownBy(() -> channel.send("after")).isInstanceOf(ChannelFailedException.class);
  }

  @Test
  void aCancelledTaskCanStillTryAndCloseButNotWait() throws Exception {
    Channel<String> channel = Channel.buffered(4);
    fixture
        .scheduler()
        .spawn(
            () -> {
              Task.current().orElseThrow().cancel();
              assertThatThrownBy(() -> channel.send("no")).isInstanceOf(CancelledException.class);
              assertThat(channel.trySend("yes")).isTrue();
              assertThatThrownBy(channel::receive).isInstanceOf(CancelledException.class);
              channel.close();
            })
        .join();
    assertThat(channel).containsExactly("yes");
  }

  @Test
  void badArgumentsAreNamed() {
    assertThatThrownBy(() -> Channel.buffered(-1)).hasMessageContaining("negative");
    assertThatThrownBy(() -> Channel.buffered(1).send(null)).hasMessageContaining("carry null");
  }
}
