package dev.heddle.loadtest.compare;

import dev.heddle.loadtest.process.Cores;
import java.io.IOException;
import java.time.Duration;

/**
 * Repeats a measurement during which a virtual machine's host took a core away, since one such
 * stall would be the p99 of whichever server it met. What was measured has no say in the choice.
 */
final class Retakes {
  private static final Duration DISTURBING = Duration.ofMillis(40);
  private static final int MAX_TAKES = 3;

  private final Source<Duration> stolen;
  private final int allowance;
  private int used;

  interface Source<T> {
    T get() throws IOException, InterruptedException;
  }

  record Take<T>(T value, Duration stolen) {}

  /** Takes a source such as {@link Cores#stolen}, and the most repeats that there may be in all. */
  Retakes(Source<Duration> stolen, int allowance) {
    this.stolen = stolen;
    this.allowance = allowance;
  }

  /** For a warm-up, where a stall does no harm. */
  static Retakes none() {
    return new Retakes(() -> Duration.ZERO, 0);
  }

  <T> Take<T> calmest(Source<T> measurement) throws IOException, InterruptedException {
    Take<T> best = once(measurement);
    for (int takes = 1; takes < MAX_TAKES && used < allowance; takes++) {
      if (best.stolen.compareTo(DISTURBING) <= 0) {
        break;
      }
      used++;
      Take<T> next = once(measurement);
      best = next.stolen.compareTo(best.stolen) < 0 ? next : best;
    }
    return best;
  }

  int used() {
    return used;
  }

  private <T> Take<T> once(Source<T> measurement) throws IOException, InterruptedException {
    Duration before = stolen.get();
    T value = measurement.get();
    return new Take<>(value, stolen.get().minus(before));
  }
}
