package dev.heddle.server.testing;

import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Awaitility, polling quickly and on the calling thread. */
public final class Eventually {
  /** Only a failing test waits this long. */
  public static final Duration PATIENCE = Duration.ofSeconds(30);

  private Eventually() {}

  public static ConditionFactory eventually() {
    return Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(3))
        .atMost(PATIENCE);
  }
}
