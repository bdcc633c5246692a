package dev.heddle.server.internal;

import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The links of one loop, and the periodic sweep that enforces their timeouts. With a sweep, no
 * request sets a timer or reads the clock for one. Confined to the loop.
 */
final class LinkSet {
  private static final long SHUTDOWN_SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(25);
  private static final int LINKS_PER_STEP = 256;

  private final EventExecutor loop;
  private final List<Link> links = new ArrayList<>();
  private final long origin = System.nanoTime() - 1;
  private long sweepNanos;
  private @Nullable Future<?> nextSweep;
  private @Nullable Runnable onDrained;
  private boolean draining;
  private boolean retiring;
  private int expected;
  private int unswept;

  LinkSet(EventExecutor loop, long sweepNanos) {
    this.loop = loop;
    this.sweepNanos = sweepNanos;
  }

  void add(Link link) {
    link.slot = links.size();
    links.add(link);
    scheduleSweep();
  }

  void remove(Link link) {
    Link last = links.remove(links.size() - 1);
    if (last != link) {
      links.set(link.slot, last);
      last.slot = link.slot;
    }
    link.slot = Link.NO_SLOT;
    reportIfDrained();
  }

  /** Counts a socket that has no link yet, so that a shutdown waits for it. */
  void expect() {
    expected++;
  }

  /** That socket has got its link, or has closed. */
  void stopExpecting() {
    expected--;
    reportIfDrained();
  }

  /** The shutdown will come after a delay, in which clients should move elsewhere. */
  void retire() {
    retiring = true;
  }

  /** Whether responses should end their connections. */
  boolean isRetiring() {
    return retiring || draining;
  }

  /** Whether the server is shutting down. */
  boolean isDraining() {
    return draining;
  }

  /** Has links close as they fall idle, and calls back once all have, and their handlers ended. */
  void drain(Runnable onDrained) {
    this.onDrained = onDrained;
    draining = true;
    sweepNanos = Math.min(sweepNanos, SHUTDOWN_SWEEP_NANOS);
    if (nextSweep != null) {
      nextSweep.cancel(false);
    }
    sweep();
  }

  void resetAll(String reason) {
    List.copyOf(links).forEach(link -> link.reset(reason));
  }

  private void reportIfDrained() {
    Runnable callback = onDrained;
    if (callback != null && expected == 0 && links.stream().noneMatch(Link::holdsUpShutdown)) {
      onDrained = null;
      callback.run();
    }
  }

  private void sweep() {
    nextSweep = null;
    scheduleSweep();
    if (unswept == 0) {
      unswept = links.size();
      sweepSome();
    }
  }

  /** In steps, since thousands of idle links take milliseconds, for which requests would wait. */
  @SuppressWarnings("FutureReturnValueIgnored") // A link handles its own failures.
  private void sweepSome() {
    long now = System.nanoTime() - origin;
    // Backwards, because a link that leaves is replaced by the last one.
    for (int step = 0; step < LINKS_PER_STEP && unswept > 0; step++) {
      if (--unswept < links.size()) {
        links.get(unswept).sweep(now);
      }
    }
    if (unswept > 0) {
      loop.schedule(this::sweepSome, 0, TimeUnit.NANOSECONDS);
    } else {
      reportIfDrained();
    }
  }

  private void scheduleSweep() {
    if (nextSweep == null && !links.isEmpty()) {
      nextSweep = loop.schedule(this::sweep, sweepNanos, TimeUnit.NANOSECONDS);
    }
  }
}
