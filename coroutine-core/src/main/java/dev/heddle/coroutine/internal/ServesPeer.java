package dev.heddle.coroutine.internal;

import org.jspecify.annotations.Nullable;

/** A {@link TaskEndListener} that can tell dumps which client its task serves. */
public interface ServesPeer {
  /** Called from any thread. */
  @Nullable Object peer();
}
