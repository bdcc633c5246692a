package dev.heddle.coroutine.internal;

import dev.heddle.engine.internal.NativeCallException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A pooled stack: runs one occupant after another, and hides each from the next. */
final class Worker extends Seat {
  static final String IDLE_NAME = "heddle-stack";

  /** A task or a bare coroutine. */
  interface Occupant {
    /**
     * Runs to its end and vacates the worker. Returns true if a resumer has entered the stack and
     * will return it to the pool; otherwise the loop does, or the stack itself if it is away.
     */
    boolean runOn(Worker worker);
  }

  final Shelf shelf;
  private @Nullable Stack stack;
  private @Nullable Thread thread;
  private @Nullable Strand betweenOccupants;

  /** Null when the stack is resumed means that it is to end. */
  @Nullable Occupant occupant;

  boolean wokenFromLine;
  boolean damaged;
  boolean shelved;
  boolean retired;

  /** The sweep during which it last became idle. */
  int idleSince;

  // Shared with the sweeper without ordering: a stale value costs one trim or one sample.
  boolean ranSinceSweep;
  boolean trimmed = true;
  boolean unexamined;
  int lastRanInSweep;
  @Nullable Site lastSite;
  boolean usedByOtherSites;

  Worker(Shelf shelf) {
    this.shelf = shelf;
  }

  Stack stack() {
    return Objects.requireNonNull(stack);
  }

  Thread thread() {
    return Objects.requireNonNull(thread);
  }

  @SuppressWarnings("ReferenceEquality") // Calling equals would load the thread's header.
  boolean isCurrent() {
    return thread == Thread.currentThread();
  }

  void main(Stack own) {
    stack = own;
    thread = Thread.currentThread();
    betweenOccupants = new PlainThread();
    CURRENT.set(this);
    own.parkAway();
    while (serveOccupant(own)) {
      // This frame is entered once and so stays interpreted; the work is in one that gets compiled.
    }
  }

  private boolean serveOccupant(Stack own) {
    if (occupant == null) {
      return false;
    }
    boolean fromLine = wokenFromLine;
    if (fromLine) {
      wokenFromLine = false;
      shelf.homeLine.passWakeOn();
    }
    if (occupant.runOn(this)) {
      own.leave();
    } else if (!own.parkOnLoop()) {
      // A task from the line has all its runs at home, so these too end there.
      while (fromLine && !damaged && shelf.homeLine.moveNextTo(this)) {
        Objects.requireNonNull(occupant).runOn(this);
      }
      shelf.pool.release(this);
      own.parkAway();
    }
    return true;
  }

  /** Makes the thread look new to its next occupant. */
  void begin(String name, @Nullable ClassLoader loader, @Nullable Site site) {
    Thread self = Thread.currentThread();
    Thread.interrupted();
    if (!name.equals(self.getName())) {
      self.setName(name);
    }
    self.setContextClassLoader(loader);
    if (lastSite != site) {
      usedByOtherSites |= lastSite != null || site == null;
      lastSite = site;
    }
  }

  /** Clears the marks of earlier tasks. A kernel that refuses to help only costs the sample. */
  boolean startSample() {
    try {
      stack().scrub();
      usedByOtherSites = false;
      return true;
    } catch (NativeCallException e) {
      shelf.pool.reportOnce(e);
      return false;
    }
  }

  void endSample(Site site) {
    try {
      site.recordDepth(stack().depth());
    } catch (NativeCallException e) {
      shelf.pool.reportOnce(e);
    }
  }

  void vacate() {
    clearOccupant();
    damaged = !stack().intact();
  }

  void clearOccupant() {
    occupant = null;
    strand = betweenOccupants;
  }
}
