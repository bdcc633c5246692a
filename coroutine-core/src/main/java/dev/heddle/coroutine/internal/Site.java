package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.ByteSize;
import dev.heddle.coroutine.StackClass;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A route, a listener or a place that spawns, and what has been learned of its tasks.
 *
 * <p>A hand-off costs the loop about as much as a hundred runs at home. So a stall scores a hundred
 * and a quick run takes one off: three stalls close together send the site home, a lone one from a
 * collection or a cold start fades, and a few hundred quick runs bring the site back. The score is
 * updated without ordering; a lost update only delays a verdict.
 */
public final class Site {
  private static final int STALL_SCORE = 100;
  private static final int LEARNED_AT = 250;
  private static final int SCORE_LIMIT = 400;
  private static final int PROOFS_FOR_WARNING = 2;
  private static final int FIRST_SAMPLES = 16;

  private final String name;
  private final StackClass stackClass;
  private final @Nullable Shelf shelf;
  final boolean declaredBlocking;

  /** When {@link StallWarning} may next look at one of this site's tasks. */
  final AtomicLong nextWarning = new AtomicLong(System.nanoTime());

  private final AtomicLong peakBytes = new AtomicLong();
  private final AtomicLong overflows = new AtomicLong();
  private int score;
  private volatile boolean learned;
  private int stallsAtHome;
  private int samples;
  private int lastSampledSweep;

  Site(String name, StackClass stackClass, boolean declaredBlocking, Pool pool) {
    this.name = name;
    this.stackClass = stackClass;
    this.declaredBlocking = declaredBlocking;
    if (stackClass.equals(StackClass.SHARED)) {
      VirtualTask.requireSupport(name);
      shelf = null;
    } else {
      shelf = pool.shelf(stackClass);
    }
  }

  public String name() {
    return name;
  }

  public StackClass stackClass() {
    return stackClass;
  }

  void countOverflow() {
    overflows.incrementAndGet();
  }

  long overflows() {
    return overflows.get();
  }

  /** For a body that catches its own overflow: counts it, and returns what to log. */
  public String noteOverflow() {
    countOverflow();
    return overflowMessage();
  }

  /** What to log when one of this site's tasks overflows its stack. */
  public String overflowMessage() {
    String overflowed = name + " overflowed its stack class " + stackClass;
    if (shelf == null) {
      return overflowed + ". Look for unbounded recursion, or raise -Xss";
    }
    StackClass next = StackAdvice.classFor(stackClass.bytes() + 1);
    return overflowed
        + ". Unless it recurses without bound, give it "
        + (next != null ? next : "a custom class of " + ByteSize.format(2 * stackClass.bytes()));
  }

  boolean isShared() {
    return shelf == null;
  }

  Shelf shelf() {
    return Objects.requireNonNull(shelf);
  }

  /** Whether its tasks start at home because they have been stalling. */
  boolean isLearned() {
    return learned;
  }

  void stalled() {
    int raised = Math.min(score + STALL_SCORE, SCORE_LIMIT);
    score = raised;
    if (raised >= LEARNED_AT && !learned) {
      learned = true;
    }
  }

  /** Unlike a hand-off, which a starved CPU also causes, this is proof. */
  void stalledAtHome() {
    stallsAtHome = Math.min(stallsAtHome + 1, PROOFS_FOR_WARNING);
    stalled();
  }

  /** While the case is clear, a long run at home need not be examined, which takes system calls. */
  boolean needsProof() {
    return score <= SCORE_LIMIT - STALL_SCORE || !deservesWarning();
  }

  boolean deservesWarning() {
    return stallsAtHome >= PROOFS_FOR_WARNING;
  }

  void ranQuickly() {
    int current = score;
    if (current > 0) {
      score = current - 1;
    } else if (learned) {
      learned = false;
      stallsAtHome = 0;
    }
  }

  /** True for the first few tasks, and then for one per sweep of the pool. */
  boolean takeSample(int sweep) {
    if (samples >= FIRST_SAMPLES && lastSampledSweep == sweep) {
      return false;
    }
    samples = Math.min(samples + 1, FIRST_SAMPLES);
    lastSampledSweep = sweep;
    return true;
  }

  void recordDepth(long bytes) {
    if (bytes > peakBytes.get()) {
      peakBytes.accumulateAndGet(Math.min(bytes, stackClass.bytes()), Math::max);
    }
  }

  long peakBytes() {
    return peakBytes.get();
  }
}
