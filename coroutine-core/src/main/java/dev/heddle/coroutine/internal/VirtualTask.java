package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.StackClass;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * A task of the {@link StackClass#SHARED} class. The JDK schedules it; its loop keeps its timers.
 */
final class VirtualTask<T extends @Nullable Object> extends TaskRun<T> implements Runnable {
  private static final int FIRST_JDK = 21;
  private static final @Nullable ThreadFactory FACTORY = findFactory();

  private final ThreadParker parker = new ThreadParker();
  private volatile @Nullable Thread thread;
  private volatile State state = State.READY;

  VirtualTask(Loop origin, Site site, Callable<T> body) {
    super(origin, site, body);
  }

  // Public API of JDK 21, reached by reflection because Heddle is compiled for 17.
  private static @Nullable ThreadFactory findFactory() {
    if (Runtime.version().feature() < FIRST_JDK) {
      return null;
    }
    try {
      Class<?> type = Class.forName("java.lang.Thread$Builder");
      Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
      Method inherit = type.getMethod("inheritInheritableThreadLocals", boolean.class);
      return (ThreadFactory) type.getMethod("factory").invoke(inherit.invoke(builder, false));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JDK lacks Thread.ofVirtual", e);
    }
  }

  static void requireSupport(String user) {
    if (FACTORY == null) {
      throw new UnsupportedOperationException(
          user
              + " asks for StackClass.SHARED, which needs JDK 21 or later; this is JDK "
              + Runtime.version().feature()
              + ". Use StackClass.IO, or a newer JDK");
    }
  }

  static boolean isVirtual(Thread thread) {
    try {
      return FACTORY != null && (Boolean) Thread.class.getMethod("isVirtual").invoke(thread);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JDK lacks Thread.isVirtual", e);
    }
  }

  @Override
  void start() {
    Thread virtual = Objects.requireNonNull(FACTORY).newThread(this);
    virtual.setName(name);
    virtual.setContextClassLoader(classLoader);
    thread = virtual;
    loop.group.virtualTasks.add(this);
    virtual.start();
  }

  @Override
  public void run() {
    Seat seat = new Seat();
    seat.strand = this;
    Seat.CURRENT.set(seat);
    state = State.RUNNING;
    if (!abandonIfCancelled()) {
      Tracer.event(this, "runs");
      runBody();
      finish(true);
    }
    loop.group.virtualTasks.remove(this);
  }

  @Override
  void moveOutermost(Move move, long nanos) {
    if (move == Move.PARK) {
      if (traced) {
        Tracer.event(this, "parks: " + waitReason);
      }
      state = State.WAITING;
      parker.park(this, nanos, true);
      Tracer.event(this, "runs");
      state = State.RUNNING;
    } else if (move == Move.YIELD) {
      Thread.yield();
    }
  }

  @Override
  void unpark() {
    parker.unpark(thread);
  }

  @Override
  State liveState() {
    return state;
  }

  @Override
  @Nullable Thread thread() {
    return thread;
  }
}
