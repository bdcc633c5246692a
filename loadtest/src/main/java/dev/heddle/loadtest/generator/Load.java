package dev.heddle.loadtest.generator;

import java.time.Duration;

/**
 * How hard and how long to drive a target.
 *
 * @param pipeline how many requests a connection sends at once, before it waits for their replies
 * @param ramp the connections open evenly over this time
 * @param measureAfter replies before this time from the start are checked, but not measured
 * @param duration the length of the measured window, with which the run ends
 * @param rate requests per second over all connections, or 0 for a closed loop
 * @param pause in a closed loop, the time from a reply to the next request
 * @param reconnect whether a connection that ends is opened again
 * @param reset whether connections end with a reset, which leaves no port in TIME_WAIT
 */
public record Load(
    Target target,
    int connections,
    int pipeline,
    Duration ramp,
    Duration measureAfter,
    Duration duration,
    double rate,
    Duration pause,
    Duration timeout,
    boolean reconnect,
    boolean reset,
    int threads) {

  private static final int MAX_RATE = 10_000_000;
  private static final long MAX_BATCH_BYTES = 512 << 20;

  public Load {
    require(connections > 0, "connections must be at least 1");
    require(pipeline > 0, "the pipeline must be at least 1 deep");
    require(
        (long) pipeline * target.requestSize() <= MAX_BATCH_BYTES,
        "the requests of one pipeline can be at most 512MiB together");
    require(threads > 0, "threads must be at least 1");
    require(duration.toNanos() > 0, "the duration must be more than 0");
    require(timeout.toNanos() > 0, "the timeout must be more than 0");
    require(
        rate == 0 || (rate >= 0.01 && rate <= MAX_RATE),
        "the rate must be from 0.01 to " + MAX_RATE + " per second");
    require(rate == 0 || pause.isZero(), "a fixed rate leaves no room for a pause: give only one");
  }

  public static Builder on(Target target, int connections) {
    return new Builder(target, connections);
  }

  private static void require(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }

  public static final class Builder {
    private final Target target;
    private final int connections;
    private Duration ramp = Duration.ZERO;
    private Duration measureAfter = Duration.ZERO;
    private double rate;
    private Duration pause = Duration.ZERO;
    private Duration timeout = Duration.ofSeconds(30);
    private boolean reconnect = true;
    private boolean reset;
    private int pipeline = 1;
    private int threads = 1;

    private Builder(Target target, int connections) {
      this.target = target;
      this.connections = connections;
    }

    public Builder ramp(Duration ramp) {
      this.ramp = ramp;
      return this;
    }

    public Builder measureAfter(Duration measureAfter) {
      this.measureAfter = measureAfter;
      return this;
    }

    public Builder rate(double rate) {
      this.rate = rate;
      return this;
    }

    public Builder pause(Duration pause) {
      this.pause = pause;
      return this;
    }

    public Builder timeout(Duration timeout) {
      this.timeout = timeout;
      return this;
    }

    public Builder withoutReconnecting() {
      this.reconnect = false;
      return this;
    }

    public Builder closingWithReset() {
      this.reset = true;
      return this;
    }

    public Builder pipeline(int pipeline) {
      this.pipeline = pipeline;
      return this;
    }

    public Builder threads(int threads) {
      this.threads = threads;
      return this;
    }

    public Load lasting(Duration duration) {
      return new Load(
          target,
          connections,
          pipeline,
          ramp,
          measureAfter,
          duration,
          rate,
          pause,
          timeout,
          reconnect,
          reset,
          threads);
    }
  }
}
