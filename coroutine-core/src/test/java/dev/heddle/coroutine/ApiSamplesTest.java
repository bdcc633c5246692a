package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ApiSamplesTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private record Page(String user, String feed) {}

  @Test
  void bareCoroutine() {
    Coroutine c =
        Coroutine.create(
            StackClass.IO,
            () -> {
              Coroutine.suspend();
            });
    c.resume();
    assertThat(c.state()).isEqualTo(Coroutine.State.SUSPENDED);
    c.close();
  }

  @Test
  void generator() {
    List<Integer> seen = new ArrayList<>();
    try (Generator<Integer> squares =
        Generator.of(
            out -> {
              for (int i = 0; ; i++) {
                out.emit(i * i);
              }
            })) {
      for (int square : squares) {
        if (square > 9) {
          break;
        }
        seen.add(square);
      }
    }
    assertThat(seen).containsExactly(0, 1, 4, 9);
  }

  @Test
  void fanOut() throws Exception {
    try (Scheduler scheduler = Scheduler.builder().loops(2).start()) {
      Task<Page> task =
          scheduler.spawn(
              () ->
                  TaskGroup.call(
                      group -> {
                        Task<String> user = group.spawn(() -> Coroutines.blocking(() -> "user"));
                        Task<String> feed =
                            group.spawn(
                                () ->
                                    Coroutines.await(CompletableFuture.supplyAsync(() -> "feed")));
                        return new Page(user.join(), feed.join());
                      }));
      assertThat(task.join()).isEqualTo(new Page("user", "feed"));
    }
  }

  @Test
  void waitsAndChannels() {
    Channel<String> jobs = Channel.buffered(64);
    Coroutines.sleep(Duration.ofMillis(1));
    Coroutines.yieldNow();
    Coroutines.withTimeout(Duration.ofHours(1), () -> jobs.send("job"));
    jobs.close();
    assertThat(jobs).containsExactly("job");
  }
}
