package dev.heddle.loadtest.jmh;

/** What runs a microbenchmark's flows. */
public enum Contender {
  /** Tasks on one loop. */
  HEDDLE,
  /** A warm pool of platform threads, with {@code SynchronousQueue} as the channel. */
  PLATFORM,
  /** Virtual threads on the JDK's default scheduler, with jox's channels. */
  VIRTUAL,
  /** The same on one carrier, which like one loop spares them wake-ups across cores. */
  VIRTUAL_ONE_CARRIER
}
