package dev.heddle.coroutine.platform;

import static org.assertj.core.api.Assertions.assertThat;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.Fixture;
import dev.heddle.coroutine.Task;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AwaitAtStackEndTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  @Test
  void aCompletedFutureIsReturnedFromTheFirstFrameThatHasRoom() throws Exception {
    CompletableFuture<String> ready = CompletableFuture.completedFuture("value");

    Task<String> task = fixture.scheduler().spawn(() -> awaitAtStackEnd(ready));

    Fixture.until(() -> task.state().isDone());
    assertThat(task.join()).isEqualTo("value");
  }

  private static String awaitAtStackEnd(CompletableFuture<String> future) throws Exception {
    try {
      return awaitAtStackEnd(future);
    } catch (StackOverflowError overflow) {
      return Coroutines.await(future);
    }
  }
}
