package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.ByteSize;
import dev.heddle.coroutine.Engine;
import dev.heddle.coroutine.StackBudgetException;
import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.StackPool;
import dev.heddle.coroutine.StackPoolStats;
import dev.heddle.coroutine.internal.StackRequest.Claim;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands out idle stacks and queues those who find none. Everything slow (growing, refusing after a
 * wait, trimming, retiring) is its {@link Keeper}'s work. Loops take {@link #lock}, so it is never
 * held across a system call, a log entry or an answer to a request.
 */
public final class Pool implements StackPool {
  static final Logger LOG = LoggerFactory.getLogger(StackPool.class);

  private static final int OVERTAKING_LIMIT = 128;
  private static final long STUCK_NANOS = 50_000_000;

  private static @Nullable Pool shared;

  final Object lock = new Object();
  final StackEngine engine;
  final Budget budget;
  final List<Shelf> shelves = new ArrayList<>();
  final Set<Worker> workers = new LinkedHashSet<>();
  final List<Worker> damaged = new ArrayList<>();
  final int maxWaiting;
  int waiting;
  long refusals;
  int users;

  /** Counts the sweeps, and is the only clock that taking and returning a stack read. */
  volatile int sweeps;

  private final Keeper keeper;
  private volatile boolean roomy = true;

  Pool(PoolSettings settings, StackEngine engine) {
    EarlyClasses.initialise();
    this.engine = engine;
    maxWaiting = settings.maxWaiting;
    long memory = settings.memoryLimit != 0 ? settings.memoryLimit : MachineLimits.memoryBytes();
    long heap = Runtime.getRuntime().maxMemory();
    MachineLimits.Ceiling ceiling =
        settings.maxStacks != 0
            ? new MachineLimits.Ceiling(settings.maxStacks, "maxStacks")
            : MachineLimits.stackCeiling();
    budget =
        new Budget(
            settings.budget != 0 ? settings.budget : MachineLimits.defaultBudget(memory, heap),
            ceiling);
    if (settings.budget == 0 && budget.bytes + heap > memory - memory / 10) {
      LOG.warn(
          "A maximum heap of {} leaves little of the memory limit of {}, so the stack budget is only"
              + " {}. Lower -Xmx",
          ByteSize.format(heap),
          ByteSize.format(memory),
          ByteSize.format(budget.bytes));
    }
    settings.preallocated.forEach((type, count) -> shelves.add(new Shelf(this, type, count)));
    long bytes = shelves.stream().mapToLong(shelf -> shelf.preallocated * shelf.charge).sum();
    long stacks = shelves.stream().mapToLong(shelf -> shelf.preallocated).sum();
    if (bytes > budget.bytes || stacks > ceiling.stacks()) {
      throw new IllegalArgumentException(
          "Cannot preallocate %d stacks for %s: the budget is %s, and %s allows %d stacks"
              .formatted(
                  stacks,
                  ByteSize.format(bytes),
                  ByteSize.format(budget.bytes),
                  ceiling.source(),
                  ceiling.stacks()));
    }
    keeper = new Keeper(this, settings, memory);
  }

  public static synchronized StackPool shared() {
    if (shared == null) {
      shared = new Pool(new PoolSettings(), Engines.choose(null));
    }
    return shared;
  }

  @Override
  public Engine engine() {
    return engine.kind();
  }

  Shelf shelf(StackClass stackClass) {
    synchronized (lock) {
      for (Shelf shelf : shelves) {
        if (shelf.stackClass.equals(stackClass)) {
          return shelf;
        }
      }
      Shelf shelf = new Shelf(this, stackClass, 0);
      shelves.add(shelf);
      return shelf;
    }
  }

  /** Whether a loop may pass a stack from one task to the next without asking. */
  boolean isRoomy() {
    return roomy;
  }

  void updateRoomy() {
    boolean now = waiting == 0 && budget.isBelowAdmissionLine();
    if (roomy != now) {
      roomy = now;
    }
  }

  @Nullable Worker tryTake(Shelf shelf, Claim claim, boolean blocks) {
    synchronized (lock) {
      // Whoever still waits beside an idle stack blocks, or is held at the admission line.
      return hasIdleStackFor(shelf, blocks) && budget.allows(shelf, claim) ? take(shelf) : null;
    }
  }

  private Worker take(Shelf shelf) {
    budget.addUsed(shelf, 1);
    updateRoomy();
    Worker worker = shelf.idle.removeFirst();
    worker.shelved = false;
    return worker;
  }

  void request(StackRequest request) {
    Shelf shelf = request.shelf;
    Shelf.Line line = shelf.line(request.claim);
    String refusal = null;
    boolean first = false;
    request.since = System.nanoTime();
    synchronized (lock) {
      boolean full = request.claim == Claim.ADMISSION && line.requests.size() >= maxWaiting;
      if (shelf.charge > budget.bytes || (full && !budget.allows(shelf, request.claim))) {
        refusals++;
        refusal = budget.whyRefused(shelf, request.claim);
      } else {
        first = line.requests.isEmpty();
        line.requests.add(request);
        shelf.waiting++;
        waiting++;
        updateRoomy();
      }
    }
    if (refusal != null) {
      request.refused(new StackBudgetException(refusal));
    } else if (first) {
      serveWaiting();
      keeper.rouse();
    }
  }

  /** Returns false if the request has been answered, or is being answered. */
  boolean withdraw(StackRequest request) {
    synchronized (lock) {
      if (!request.shelf.line(request.claim).requests.remove(request)) {
        return false;
      }
      request.shelf.waiting--;
      waiting--;
      updateRoomy();
      return true;
    }
  }

  void release(Worker worker) {
    boolean anyWaiting;
    boolean discard = worker.damaged;
    synchronized (lock) {
      budget.addUsed(worker.shelf, -1);
      if (discard) {
        damaged.add(worker);
      } else {
        shelve(worker);
      }
      updateRoomy();
      anyWaiting = waiting > 0;
    }
    if (discard) {
      keeper.rouse();
    }
    if (anyWaiting) {
      serveWaiting();
    }
  }

  void shelve(Worker worker) {
    worker.shelved = true;
    worker.idleSince = sweeps;
    worker.shelf.idle.addFirst(worker);
  }

  /** Gives idle stacks to those who wait, for as long as the budget allows. */
  void serveWaiting() {
    while (true) {
      StackRequest request;
      Worker worker;
      long now = System.nanoTime();
      synchronized (lock) {
        request = firstAllowed(true, now);
        if (request == null) {
          return;
        }
        withdraw(request);
        request.shelf.line(request.claim).lastServed = now;

        worker = take(request.shelf);
      }
      request.granted(worker);
    }
  }

  /**
   * The most urgent request that the budget allows, and that has an idle stack or needs a new one.
   */
  @Nullable StackRequest firstAllowed(boolean withIdleStack, long now) {
    StackRequest best = null;
    for (Shelf shelf : shelves) {
      for (int i = 0; shelf.waiting > 0 && i < shelf.lines.size(); i++) {
        Shelf.Line line = shelf.lines.get(i);
        if (!line.requests.isEmpty() && budget.allows(shelf, line.claim)) {
          StackRequest next =
              withIdleStack ? nextToServe(shelf, line) : nextToGrowFor(shelf, line, now);
          best = next == null ? best : moreUrgent(next, best);
        }
      }
    }
    return best;
  }

  /**
   * While the pool can grow, tasks that block leave the last idle stack to quick ones, which would
   * otherwise wait until a stack had been made for each of them.
   */
  private boolean hasIdleStackFor(Shelf shelf, boolean blocks) {
    return shelf.idle.size() > (blocks && budget.roomFor(shelf) > 0 ? 1 : 0);
  }

  private @Nullable StackRequest nextToServe(Shelf shelf, Shelf.Line line) {
    Iterator<StackRequest> requests = line.requests.iterator();
    for (int i = 0; i < OVERTAKING_LIMIT && requests.hasNext() && !shelf.idle.isEmpty(); i++) {
      StackRequest request = requests.next();
      if (hasIdleStackFor(shelf, request.blocks())) {
        return request;
      }
    }
    return null;
  }

  private @Nullable StackRequest nextToGrowFor(Shelf shelf, Shelf.Line line, long now) {
    StackRequest first = line.first();
    // The stacks that have yet to run may belong to another scheduler, which waits for this one.
    boolean stuck = now - line.lastServed > STUCK_NANOS && now - first.since > STUCK_NANOS;
    return !hasIdleStackFor(shelf, first.blocks()) && (stuck || shelf.usefulGrowth() > 0)
        ? first
        : null;
  }

  private static StackRequest moreUrgent(StackRequest one, @Nullable StackRequest other) {
    if (other == null) {
      return one;
    }
    boolean child = one.claim == Claim.CHILD;
    if (child != (other.claim == Claim.CHILD)) {
      return child ? one : other;
    }
    return one.since - other.since < 0 ? one : other;
  }

  /** The tasks that hold one of this pool's stacks or wait for one. */
  List<TaskRun<?>> tasks() {
    List<TaskRun<?>> tasks = new ArrayList<>();
    synchronized (lock) {
      for (Worker worker : workers) {
        if (worker.occupant instanceof TaskRun<?> task) {
          tasks.add(task);
        }
      }
      for (Shelf shelf : shelves) {
        for (Shelf.Line line : shelf.lines) {
          for (StackRequest request : line.requests) {
            TaskRun<?> task = request.task();
            if (task != null) {
              tasks.add(task);
            }
          }
        }
      }
    }
    return tasks;
  }

  /** Called as a scheduler starts. Returns once the preallocated stacks are there. */
  void addUser() {
    synchronized (lock) {
      users++;
    }
    try {
      keeper.preallocate();
    } catch (RuntimeException | Error e) {
      removeUser();
      throw e;
    }
  }

  void removeUser() {
    synchronized (lock) {
      if (--users > 0) {
        return;
      }
    }
    close();
  }

  @Override
  public void close() {
    keeper.retireAllIdle();
  }

  long depthOf(Worker worker) {
    return keeper.depthOf(worker);
  }

  void report(Runnable entry) {
    keeper.report(entry);
  }

  void reportOnce(RuntimeException failure) {
    keeper.reportOnce(failure);
  }

  private record Counts(int live, int inUse, int waiting, long chargedBytes)
      implements StackPoolStats.Counts {}

  private record Stats(
      int live,
      int inUse,
      int waiting,
      long chargedBytes,
      long budgetBytes,
      long refusals,
      Map<StackClass, StackPoolStats.Counts> byClass)
      implements StackPoolStats {}

  @Override
  public StackPoolStats stats() {
    Map<StackClass, StackPoolStats.Counts> byClass = new LinkedHashMap<>();
    synchronized (lock) {
      for (Shelf shelf : shelves) {
        byClass.put(
            shelf.stackClass,
            new Counts(shelf.live, shelf.used, shelf.waiting, shelf.live * shelf.charge));
      }
      return new Stats(
          budget.liveStacks,
          budget.usedStacks,
          waiting,
          budget.liveBytes,
          budget.bytes,
          refusals,
          Collections.unmodifiableMap(byClass));
    }
  }
}
