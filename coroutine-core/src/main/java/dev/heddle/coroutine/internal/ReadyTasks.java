package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.SchedulingPolicy;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** Decides which task a loop runs next: its own, one from the global queue, or a stolen one. */
final class ReadyTasks {
  private static final int NEIGHBOUR_STREAK_LIMIT = 8;
  private static final int OVERFLOW_AT = 1024;
  private static final int BATCH = 32;
  private static final int PICKS_PER_GLOBAL_LOOK = 31;

  @SuppressWarnings("rawtypes") // A class literal cannot be generic.
  private static final AtomicReferenceFieldUpdater<ReadyTasks, StackTask> INBOX =
      AtomicReferenceFieldUpdater.newUpdater(ReadyTasks.class, StackTask.class, "inbox");

  final ReadyDelay delay = new ReadyDelay();
  private final Loop loop;
  private final @Nullable SchedulingPolicy policy;
  private final boolean onlyLoop;
  private final Queue<StackTask<?>> pinned;
  private final ReadyQueue stealable;
  private volatile @Nullable StackTask<?> inbox;

  private @Nullable StackTask<?> wokenByNeighbour;

  /** Has had its turn in the queue, and then waited for a stack that others now wait for too. */
  private @Nullable StackTask<?> justGranted;

  private boolean grantedRanLast;
  private int neighbourStreak;
  private int picks;
  private int lastRoused;
  private long arrivals;

  ReadyTasks(Loop loop, SchedulerSettings settings) {
    this.loop = loop;
    policy = settings.ranking();
    onlyLoop = settings.loops == 1;
    pinned = ReadyQueue.newQueue(policy != null);
    stealable = new ReadyQueue(policy != null);
  }

  /** From any thread. */
  void submit(StackTask<?> task) {
    delay.onReady(task);
    StackTask<?> head;
    do {
      head = inbox;
      task.nextInInbox = head;
    } while (!INBOX.compareAndSet(this, head, task));
    loop.signal();
  }

  boolean hasWork() {
    return inbox != null
        || (!onlyLoop && (loop.group.globalQueue.size() > 0 || stealable.size() > 0));
  }

  @Nullable StackTask<?> next() {
    if (inbox != null) {
      drainInbox();
    }
    StackTask<?> task = wokenByNeighbour;
    if (task != null) {
      wokenByNeighbour = null;
      if (neighbourStreak++ < NEIGHBOUR_STREAK_LIMIT) {
        return task;
      }
      add(task);
    }
    neighbourStreak = 0;
    if (justGranted == null || grantedRanLast) {
      grantedRanLast = false;
      task = onlyLoop ? pinned.poll() : nextAmongLoops();
      if (task != null) {
        return task;
      }
    }
    task = justGranted;
    justGranted = null;
    grantedRanLast = task != null;
    return task;
  }

  private void drainInbox() {
    StackTask<?> oldest = null;
    for (StackTask<?> task = INBOX.getAndSet(this, null); task != null; ) {
      StackTask<?> older = task.nextInInbox;
      task.nextInInbox = oldest;
      oldest = task;
      task = older;
    }
    while (oldest != null) {
      StackTask<?> task = oldest;
      oldest = task.nextInInbox;
      task.nextInInbox = null;
      // Cleared first: once it is in a queue, another loop may run it.
      boolean byNeighbour = task.wokenByNeighbour;
      boolean granted = task.justGranted;
      task.wokenByNeighbour = false;
      task.justGranted = false;
      if (byNeighbour && wokenByNeighbour == null) {
        wokenByNeighbour = task;
      } else if (granted && justGranted == null && policy == null) {
        justGranted = task;
      } else {
        add(task);
      }
    }
  }

  /** From the loop's own stack: queues a task that has yielded, behind all that it woke. */
  void requeue(StackTask<?> task) {
    delay.onReady(task);
    if (inbox != null) {
      drainInbox();
    }
    add(task);
  }

  private void add(StackTask<?> task) {
    if (policy != null) {
      loop.group.rank(task, policy);
    }
    task.arrival = arrivals++;
    if (onlyLoop || task.pinned) {
      pinned.add(task);
    } else if (stealable.size() < OVERFLOW_AT) {
      stealable.add(task);
    } else {
      loop.group.addToGlobalQueue(task);
    }
  }

  private @Nullable StackTask<?> nextAmongLoops() {
    boolean empty = pinned.isEmpty() && stealable.size() == 0;
    if (empty || ++picks % PICKS_PER_GLOBAL_LOOK == 0) {
      ReadyQueue global = loop.group.globalQueue;
      if (!takeFrom(global, global.size() / loop.group.loopCount() + 1) && empty) {
        steal();
      }
    }
    StackTask<?> task = stealable.size() == 0 ? null : stealable.pollUnlessBehind(pinned.peek());
    if (task == null) {
      task = pinned.poll();
    }
    if (stealable.size() > 0) {
      // One other loop per pick, so that the cost does not grow with their number.
      lastRoused = (lastRoused + 1) % (loop.group.loopCount() - 1);
      other(lastRoused).signal();
    }
    return task;
  }

  private Loop other(int offset) {
    return loop.group.loop((loop.index + 1 + offset) % loop.group.loopCount());
  }

  private void steal() {
    for (int offset = 0; offset < loop.group.loopCount() - 1; offset++) {
      ReadyQueue victim = other(offset).ready.stealable;
      if (takeFrom(victim, (victim.size() + 1) / 2)) {
        return;
      }
    }
  }

  private boolean takeFrom(ReadyQueue source, int wanted) {
    int taken = 0;
    for (; taken < Math.min(wanted, BATCH) && source.size() > 0; taken++) {
      StackTask<?> task = source.pollUnlessBehind(null);
      if (task == null) {
        break;
      }
      task.loop = loop;
      task.arrival = arrivals++;
      stealable.add(task);
    }
    return taken > 0;
  }
}
