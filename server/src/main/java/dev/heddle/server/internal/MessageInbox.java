package dev.heddle.server.internal;

import dev.heddle.coroutine.internal.Strand;
import dev.heddle.coroutine.internal.WaitReason;
import dev.heddle.coroutine.internal.Waiter;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Whole messages on their way from a loop to one receiver. The loop stops offering while the inbox
 * is full, and is signalled when it no longer is. The monitor is never held across a park.
 */
final class MessageInbox {
  private static final int CAPACITY = 32 << 10;

  private final Link link;
  private final ArrayDeque<Payload> queue = new ArrayDeque<>(2);
  private long weight;
  private @Nullable Waiter receiver;
  private @Nullable Supplier<IOException> failure;
  private boolean ended;
  private boolean awaited;
  private boolean endSeen;
  private boolean messageInHand;
  private long taken;

  MessageInbox(Link link) {
    this.link = link;
  }

  /** Adds a message, or drops it if input has ended. */
  void offer(Payload message) {
    Waiter toWake;
    synchronized (this) {
      if (ended) {
        return;
      }
      queue.add(message);
      weight += message.weight();
      toWake = takeReceiver();
    }
    wake(toWake);
  }

  /** Ends input after the messages so far: cleanly, or with a failure. */
  void end(@Nullable Supplier<IOException> failure) {
    Waiter toWake;
    synchronized (this) {
      if (ended) {
        return;
      }
      ended = true;
      this.failure = failure;
      toWake = takeReceiver();
    }
    wake(toWake);
  }

  /** Ends input, and drops the messages so far. */
  void close() {
    end(null);
    synchronized (this) {
      queue.clear();
      weight = 0;
      messageInHand = false;
    }
  }

  synchronized boolean isFull() {
    return weight >= CAPACITY;
  }

  synchronized long weight() {
    return weight;
  }

  /** Whether the receiver has taken every message, and has come back after the last. */
  synchronized boolean isSettled() {
    return queue.isEmpty() && !messageInHand;
  }

  /** Whether anyone has ever waited for a message. */
  synchronized boolean isAwaited() {
    return awaited;
  }

  /** Whether the receiver has been told of the end. */
  synchronized boolean isEndSeen() {
    return endSeen;
  }

  synchronized long taken() {
    return taken;
  }

  /** Parks until there is a message, or returns null at a clean end. */
  @Nullable Payload take() throws IOException {
    Strand strand = Strand.current();
    strand.checkpoint();
    while (true) {
      Payload message;
      Waiter waiter = null;
      Supplier<IOException> fault;
      boolean wasFull;
      synchronized (this) {
        wasFull = isFull();
        fault = failure;
        message = queue.poll();
        messageInHand = message != null;
        if (message != null) {
          taken++;
          weight -= message.weight();
        } else if (ended) {
          endSeen = true;
        } else {
          waiter = enlist(strand);
        }
      }
      if (message != null) {
        if (wasFull && !isFull()) {
          link.signal();
        }
        strand.tookEffect();
        return message;
      }
      if (waiter == null) {
        link.signal(); // The loop holds its close frame back until now.
        if (fault != null) {
          throw fault.get();
        }
        return null;
      }
      await(waiter);
    }
  }

  private Waiter enlist(Strand strand) {
    if (receiver != null) {
      throw new IllegalStateException("Another task is receiving: only one may receive at a time");
    }
    Waiter waiter = new Waiter(strand);
    receiver = waiter;
    awaited = true;
    return waiter;
  }

  private void await(Waiter waiter) {
    boolean woken = false;
    try {
      woken = waiter.await(WaitReason.READ, link, Waiter.FOREVER) != null;
    } finally {
      if (!woken) {
        withdraw(waiter);
      }
    }
  }

  private synchronized void withdraw(Waiter waiter) {
    if (receiver == waiter) {
      receiver = null;
    }
  }

  private @Nullable Waiter takeReceiver() {
    Waiter waiter = receiver;
    receiver = null;
    return waiter;
  }

  private static void wake(@Nullable Waiter waiter) {
    if (waiter != null) {
      waiter.wake();
    }
  }
}
