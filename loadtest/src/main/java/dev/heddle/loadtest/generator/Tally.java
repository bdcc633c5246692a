package dev.heddle.loadtest.generator;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.Recorder;

/** What the clients of one run count, on any of its threads. Times are {@code nanoTime}s. */
final class Tally {
  final long windowStart;
  final long windowEnd;
  final LongAdder served = new LongAdder();
  final LongAdder lost = new LongAdder();
  final LongAdder replies = new LongAdder();

  private final LongAdder repliesInWindow = new LongAdder();
  private final LongAdder unsent = new LongAdder();
  private final Recorder latency = new Recorder(3);
  private final Recorder firstReply = new Recorder(3);
  private final Map<String, LongAdder> errors = new ConcurrentHashMap<>();

  Tally(long windowStart, long windowEnd) {
    this.windowStart = windowStart;
    this.windowEnd = windowEnd;
  }

  void replied(long due, long now) {
    replies.increment();
    if (now - windowStart >= 0 && now - windowEnd < 0) {
      repliesInWindow.increment();
    }
    waited(due, now);
  }

  void waited(long due, long now) {
    if (now - windowStart >= 0) {
      latency.recordValue(now - due);
    }
  }

  void neverSent(long due, long now) {
    unsent.increment();
    waited(due, now);
  }

  void firstReplyTook(long nanos) {
    firstReply.recordValue(nanos);
  }

  void failed(String kind) {
    errors.computeIfAbsent(kind, unused -> new LongAdder()).increment();
  }

  long errorCount() {
    return errors.values().stream().mapToLong(LongAdder::sum).sum();
  }

  LoadResult result(long now) {
    long window = Math.min(now - windowStart, windowEnd - windowStart);
    Map<String, Long> byKind = new TreeMap<>();
    errors.forEach((kind, count) -> byKind.put(kind, count.sum()));
    return new LoadResult(
        replies.sum(),
        window > 0 ? repliesInWindow.sum() * 1e9 / window : 0,
        unsent.sum(),
        latency.getIntervalHistogram(),
        firstReply.getIntervalHistogram(),
        byKind);
  }
}
