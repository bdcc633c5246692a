package dev.heddle.server.internal;

/** Measures time in sweeps. It starts at the first sweep that reads it, so it never runs ahead. */
final class Stopwatch {
  private long startedAt;

  void reset() {
    startedAt = 0;
  }

  /** Returns the nanoseconds since the first reading after a reset; {@code now} is above zero. */
  long read(long now) {
    if (startedAt == 0) {
      startedAt = now;
    }
    return now - startedAt;
  }
}
