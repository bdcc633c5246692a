package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.StackBudgetException;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** A task that runs on a pooled stack. docs/protocol.md describes how it parks and is woken. */
final class StackTask<T extends @Nullable Object> extends TaskRun<T> implements Worker.Occupant {
  /** Running, or in a queue. */
  private static final int AWAKE = 0;

  /** Awake, and its next park will end at once. */
  private static final int NOTIFIED = 1;

  /** Whoever makes it awake again must queue it. It may not have switched out yet. */
  private static final int PARKED = 2;

  private static final int STACKS_THAT_STAY_CACHED = 128;

  @SuppressWarnings("rawtypes") // A class literal cannot be generic.
  private static final AtomicIntegerFieldUpdater<StackTask> STATE =
      AtomicIntegerFieldUpdater.newUpdater(StackTask.class, "parkState");

  private volatile int parkState;
  private boolean waitedForStack;
  private volatile @Nullable StackRequest request;

  StackRequest.Claim claim = StackRequest.Claim.SPAWN;
  boolean pinned;
  boolean startsAtHome;
  @Nullable Worker worker;

  // For the queues.
  @Nullable StackTask<?> nextInInbox;
  boolean wokenByNeighbour;
  boolean justGranted;
  boolean yielding;
  boolean joinedHomeLine;
  long rank;
  long arrival;
  long readyAt;

  // For learning. The run number is odd while the task runs; others read it only as a hint.
  boolean timeNextRun;
  private boolean timed;
  private boolean examined;
  private boolean declaredRun;
  private long runStart;
  private int runNumber;

  StackTask(Loop origin, Site site, Callable<T> body) {
    super(origin, site, body);
    startsAtHome = site.declaredBlocking;
  }

  @Override
  void start() {
    loop.ready.submit(this);
  }

  boolean runsAtHome() {
    return startsAtHome || site.isLearned();
  }

  void occupy(Worker granted) {
    granted.occupant = this;
    granted.strand = this;
    stack = granted.stack();
    worker = granted;
  }

  void requestStack(Shelf shelf) {
    StackRequest pending =
        new StackRequest(shelf, claim) {
          @Override
          void granted(Worker granted) {
            request = null;
            occupy(granted);
            justGranted = true;
            waitedForStack = true;
            shelf.unstarted.incrementAndGet();
            start();
          }

          @Override
          void refused(StackBudgetException cause) {
            request = null;
            abandon(cause);
          }

          @Override
          TaskRun<?> task() {
            return StackTask.this;
          }
        };
    request = pending;
    loop.group.pool.request(pending);
    if (rootScope.isCancelled()) {
      onCancel();
    }
  }

  @Override
  void onCancel() {
    StackRequest pending = request;
    if (pending != null && loop.group.pool.withdraw(pending)) {
      request = null;
      start();
    }
    unpark();
  }

  @Override
  public boolean runOn(Worker own) {
    if (waitedForStack) {
      own.shelf.unstarted.decrementAndGet();
    }
    own.begin(name, classLoader, site);
    boolean sampled = site.takeSample(own.shelf.pool.sweeps) && own.startSample();
    beginRun(own);
    runBody();
    endRun(own);
    if (sampled) {
      own.endSample(site);
    }
    finish(true);
    own.vacate();
    return false;
  }

  @Override
  void moveOutermost(Move move, long nanos) {
    Worker own = Objects.requireNonNull(worker);
    if (move == Move.GO_HOME) {
      timed = false;
      declaredRun = true;
      own.stack().goHome();
      return;
    }
    endRun(own);
    if (traced) {
      Tracer.switched(this, own.stack(), move == Move.PARK ? "parks: " + waitReason : "yields");
    }
    if (move == Move.PARK) {
      park(own.stack());
    } else {
      yieldTo(own.stack());
    }
    beginRun(own);
  }

  private void park(Stack own) {
    if (!STATE.compareAndSet(this, AWAKE, PARKED)) {
      parkState = AWAKE;
      return;
    }
    if (!own.parkOnLoop()) {
      own.parkAway();
    }
    operations = 0;
  }

  private void yieldTo(Stack own) {
    yielding = true;
    if (!own.parkOnLoop()) {
      yielding = false;
      start();
      own.parkAway();
    }
  }

  @Override
  void unpark() {
    while (true) {
      int state = parkState;
      if (state == NOTIFIED || (state == AWAKE && STATE.compareAndSet(this, AWAKE, NOTIFIED))) {
        return;
      }
      if (state == PARKED && STATE.compareAndSet(this, PARKED, AWAKE)) {
        wokenByNeighbour = loop.dispatcher.callerOnCarrier() != null;
        prefetchIfCold();
        start();
        return;
      }
    }
  }

  /** Before the task is queued, after which it may end and its stack be freed. */
  private void prefetchIfCold() {
    Stack parked = stack;
    if (!wokenByNeighbour && parked != null && loop.liveTasks.get() > STACKS_THAT_STAY_CACHED) {
      parked.prefetch();
    }
  }

  private void beginRun(Worker own) {
    runNumber++;
    own.ranSinceSweep = true;
    declaredRun = false;
    if (traced) {
      Tracer.switched(this, own.stack(), "runs");
    }
    timed = timeNextRun;
    if (timed) {
      timeNextRun = false;
      examined = site.needsProof();
      if (examined) {
        own.stack().startTiming();
      }
      runStart = System.nanoTime();
    }
  }

  /** At home no watchdog judges a run, so the task says whether it would have been handed off. */
  private void endRun(Worker own) {
    runNumber++;
    own.ranSinceSweep = true;
    if (timed) {
      timed = false;
      long limit = loop.group.stallNanos / 2;
      if (System.nanoTime() - runStart < limit) {
        site.ranQuickly();
      } else if (examined) {
        if (own.stack().heldKernelThread(limit)) {
          site.stalledAtHome();
        } else {
          site.ranQuickly();
        }
      }
    }
  }

  int runNumber() {
    return runNumber;
  }

  boolean isInUndeclaredRun() {
    return runNumber % 2 != 0 && !declaredRun;
  }

  @Override
  State liveState() {
    if (parkState == PARKED) {
      return State.WAITING;
    }
    return runNumber % 2 != 0 ? State.RUNNING : State.READY;
  }

  @Override
  @Nullable Thread thread() {
    Worker own = worker;
    return own == null ? null : own.thread();
  }
}
