package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.Engine;
import java.util.function.Consumer;

/** All that the rest of Heddle knows of an engine. */
interface StackEngine {
  Engine kind();

  /**
   * Makes a stack and runs {@code main} on it, which must begin with {@link Stack#parkAway}.
   *
   * @throws RuntimeException or {@link OutOfMemoryError} if the kernel refuses
   */
  Stack newStack(long usableBytes, long committedBytes, Consumer<Stack> main);

  /** The bytes that a stack can dirty beyond its class size. */
  long reserveBytes();

  Crew newCrew(int loops, int spareCarrierLimit, long sliceNanos);
}
