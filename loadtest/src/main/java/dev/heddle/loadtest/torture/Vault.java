package dev.heddle.loadtest.torture;

import dev.heddle.coroutine.Mutex;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** A monitor, a lock and a mutex, each of which notices if two holders are ever inside. */
final class Vault {
  private final Ledger ledger;
  private final ReentrantLock lock = new ReentrantLock();
  private final Room behindMonitor = new Room();
  private final Room behindLock = new Room();
  private final Mutex mutex = new Mutex();
  private final Room behindMutex = new Room();

  Vault(Ledger ledger) {
    this.ledger = ledger;
  }

  void holdMonitor(Runnable park) {
    synchronized (behindMonitor) {
      behindMonitor.stay(park);
      ledger.check(Thread.holdsLock(behindMonitor), "a monitor was lost in a park");
    }
  }

  void holdLock(Runnable park) {
    lock.lock();
    try {
      behindLock.stay(park);
    } finally {
      lock.unlock();
    }
  }

  void holdMutex(Runnable park) {
    mutex.withLock(() -> behindMutex.stay(park));
  }

  private final class Room {
    private @Nullable Thread guest;

    void stay(Runnable park) {
      ledger.check(guest == null, "a lock let a second holder in");
      guest = Thread.currentThread();
      try {
        park.run();
      } finally {
        ledger.check(Thread.currentThread().equals(guest), "a lock changed hands in a park");
        guest = null;
      }
    }
  }
}
