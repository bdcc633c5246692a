package dev.heddle.coroutine.internal;

/** A driver that a standalone scheduler starts and stops itself. */
interface OwnDriver extends LoopDriver {
  void start(Loop loop);

  void stop();
}
