package dev.heddle.loadtest.generator;

import static java.util.stream.Collectors.joining;

import java.util.Map;
import org.HdrHistogram.Histogram;

/**
 * What a run measured.
 *
 * @param replies right replies in the whole run
 * @param throughput right replies per second in the measured window
 * @param unsent requests of a fixed rate that still waited for their connection at the end
 * @param latency nanoseconds from when a request was due. One that timed out or stayed unsent
 *     counts with the time that it had waited
 * @param firstReply nanoseconds from the start of connecting to a client's first reply
 * @param errors by kind, in the whole run
 */
public record LoadResult(
    long replies,
    double throughput,
    long unsent,
    Histogram latency,
    Histogram firstReply,
    Map<String, Long> errors) {

  public long errorCount() {
    return errors.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Whether there were replies, and all of them right. */
  public boolean clean() {
    return replies > 0 && errors.isEmpty();
  }

  public String summary() {
    String kinds =
        errors.entrySet().stream()
            .map(error -> "%,d x %s".formatted(error.getValue(), error.getKey()))
            .collect(joining(", "));
    return "%,d right replies, %s".formatted(replies, errors.isEmpty() ? "no errors" : kinds);
  }
}
