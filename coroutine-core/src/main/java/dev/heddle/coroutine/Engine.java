package dev.heddle.coroutine;

import java.util.Locale;

/** What coroutines run on. Both engines serve the same API. */
public enum Engine {
  /** Switchable native stacks. The default on Linux with glibc, on x86-64 and AArch64. */
  NATIVE,

  /** Pooled platform threads. Runs anywhere, but every resume is a kernel switch. */
  THREADS;

  /** Returns the name in lower case, as flags and logs spell it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
