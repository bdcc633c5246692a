package dev.heddle.coroutine.internal;

import org.jspecify.annotations.Nullable;

/** Says which strand a Java thread belongs to. A pooled stack's changes from task to task. */
class Seat {
  static final ThreadLocal<Seat> CURRENT =
      ThreadLocal.withInitial(
          () -> {
            Seat seat = new Seat();
            seat.strand = new PlainThread();
            return seat;
          });

  @Nullable Strand strand;
}
