package dev.heddle.server.testing;

import static dev.heddle.server.testing.Eventually.eventually;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;

/** Finds where back-pressure stops a transfer. */
public final class Plateau {
  private Plateau() {}

  /** Waits until a count is above zero and has stopped growing, and returns it. */
  public static long of(Callable<? extends Number> count) {
    AtomicLong last = new AtomicLong();
    eventually()
        .during(Duration.ofMillis(150))
        .until(
            () -> {
              long now = count.call().longValue();
              return last.getAndSet(now) == now && now > 0;
            });
    return last.get();
  }
}
