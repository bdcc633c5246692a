package dev.heddle.loadtest.torture;

import dev.heddle.coroutine.Action;
import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.Coroutine;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.DeadlineException;
import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.Task;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Makes one of Heddle's calls at the very end of the stack, then a little higher, and so on until
 * it fits. Each attempt must either overflow having done nothing, or do all of its work.
 */
final class Edge {
  private static final Duration MOMENT = Duration.ofNanos(50_000);

  private final Round round;
  private final Ledger ledger;
  private final SplittableRandom random;
  private final int stride;
  private final AtomicInteger effects = new AtomicInteger();
  private int framesToSkip;
  private @Nullable Task<Integer> spawned;

  Edge(Round round, SplittableRandom random) {
    this.round = round;
    this.ledger = round.ledger;
    this.random = random;
    stride = random.nextInt(24);
  }

  // Every lambda is made up here, where linking it has room.
  void tryOneCall() throws Exception {
    Action<RuntimeException> pause = () -> Coroutines.sleep(MOMENT);
    CompletableFuture<Boolean> ready = CompletableFuture.completedFuture(true);
    switch (random.nextInt(11)) {
      case 0 -> atEdge(pause);
      case 1 -> atEdge(Coroutines::yieldNow);
      case 2 -> atEdge(() -> Coroutines.blocking(pause));
      case 3 -> atEdge(() -> Coroutines.interruptible(pause));
      case 4 -> atEdge(() -> Coroutines.shielded(pause));
      case 5 -> atEdge(() -> Coroutines.await(ready));
      case 6 -> timeout(pause);
      case 7 -> spawn();
      case 8 -> joinOrCancel();
      case 9 -> resumeAndClose();
      default -> suspend();
    }
  }

  private void timeout(Action<RuntimeException> body) throws Exception {
    try {
      atEdge(() -> Coroutines.withTimeout(MOMENT, body));
    } catch (DeadlineException late) {
      ledger.count("deadlines");
    }
  }

  private void spawn() throws Exception {
    Callable<Integer> body =
        () -> {
          ledger.check(effects.incrementAndGet() == 1, "a spawn that overflowed started its task");
          return 1;
        };
    var scheduler = round.scheduler(random);
    atEdge(() -> spawned = scheduler.spawn(body));
    ledger.check(spawned != null, "spawn returned no task");
  }

  private void joinOrCancel() throws Exception {
    Task<Long> child = round.spawn(random, Integer.MAX_VALUE - 1, 1);
    if (random.nextBoolean()) {
      atEdge(child::cancel);
      return;
    }
    try {
      atEdge(child::join);
      ledger.check(child.state() == Task.State.SUCCEEDED, "join returned early");
    } catch (CancelledException e) {
      Coroutines.checkCancelled();
      ledger.check(round.isClosing(), "a task was cancelled by nobody");
    }
  }

  private void resumeAndClose() throws Exception {
    Action<RuntimeException> body =
        () -> {
          while (true) {
            Coroutines.yieldNow();
            effects.incrementAndGet();
            Coroutine.suspend();
          }
        };
    try (Coroutine coroutine = Coroutine.create(round.pool, StackClass.IO, body)) {
      atEdge(coroutine::resume);
      atEdge(coroutine::resume);
      atEdge(coroutine::close);
      ledger.check(effects.get() == 2, "a resume that overflowed ran its coroutine");
      ledger.check(coroutine.state() == Coroutine.State.DONE, "close left a coroutine open");
    }
  }

  private void suspend() {
    try (Coroutine coroutine =
        Coroutine.create(round.pool, StackClass.IO, () -> atEdge(Coroutine::suspend))) {
      coroutine.resume();
      ledger.check(coroutine.state() == Coroutine.State.SUSPENDED, "a suspend was lost");
      coroutine.resume();
      ledger.check(coroutine.state() == Coroutine.State.DONE, "a suspend happened twice");
    }
  }

  @SuppressWarnings("InfiniteRecursion") // The overflow is how it finds the edge.
  private void atEdge(Action<?> call) throws Exception {
    try {
      atEdge(call);
    } catch (StackOverflowError overflow) {
      if (framesToSkip-- > 0) {
        throw overflow;
      }
      framesToSkip = stride;
      call.run();
    }
  }
}
