package dev.heddle.coroutine.internal;

import dev.heddle.coroutine.ByteSize;
import dev.heddle.coroutine.internal.StackRequest.Claim;
import java.util.concurrent.TimeUnit;

/** A pool's accounts, in bytes and in stacks. The pool's lock guards it. */
final class Budget {
  private static final long KERNEL_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  final long bytes;
  private final MachineLimits.Ceiling ceiling;

  // New work stops at four fifths, or parents would starve their own children.
  private final long admissionBytes;
  private final int admissionStacks;

  /** Lower than the ceiling for a while after the kernel has refused a stack. */
  private MachineLimits.Ceiling current;

  private long retryAt;

  long liveBytes;
  int liveStacks;
  private long usedBytes;
  int usedStacks;

  Budget(long bytes, MachineLimits.Ceiling ceiling) {
    this.bytes = bytes;
    this.ceiling = ceiling;
    current = ceiling;
    admissionBytes = bytes - bytes / 5;
    admissionStacks = ceiling.stacks() - ceiling.stacks() / 5;
  }

  void addLive(Shelf shelf, int count) {
    shelf.live += count;
    liveStacks += count;
    liveBytes += count * shelf.charge;
  }

  void addUsed(Shelf shelf, int count) {
    shelf.used += count;
    usedStacks += count;
    usedBytes += count * shelf.charge;
  }

  /** Whether one more stack of this class may be in use. Idle ones can always make room for it. */
  boolean allows(Shelf shelf, Claim claim) {
    return allowance(shelf, claim) > 0;
  }

  int allowance(Shelf shelf, Claim claim) {
    boolean whole = claim == Claim.CHILD || usedStacks == 0;
    long byBytes = ((whole ? bytes : admissionBytes) - usedBytes) / shelf.charge;
    int stacks = Math.min(current.stacks(), whole ? Integer.MAX_VALUE : admissionStacks);
    return (int) Math.min(byBytes, stacks - usedStacks);
  }

  boolean isBelowAdmissionLine() {
    return usedBytes <= admissionBytes && usedStacks <= admissionStacks;
  }

  /** How many more stacks of this class may live. */
  int roomFor(Shelf shelf) {
    return (int)
        Math.max(0, Math.min((bytes - liveBytes) / shelf.charge, current.stacks() - liveStacks));
  }

  void kernelRefused(String cause, long now) {
    current = new MachineLimits.Ceiling(liveStacks, "what the kernel grants: " + cause);
    retryAt = now + KERNEL_RETRY_NANOS;
  }

  void forgetKernelRefusal(long now) {
    if (now - retryAt >= 0) {
      current = ceiling;
    }
  }

  String whyRefused(Shelf shelf, Claim claim) {
    boolean outOfBytes = usedBytes + shelf.charge > (claim == Claim.CHILD ? bytes : admissionBytes);
    String limit =
        outOfBytes
            ? "the stack budget of " + ByteSize.format(bytes) + " is spent"
            : "the limit of " + current.stacks() + " stacks is reached, set by " + current.source();
    return "No " + shelf.stackClass + " stack, with " + usedStacks + " in use: " + limit;
  }
}
