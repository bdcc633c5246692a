package dev.heddle.loadtest.generator;

import io.netty.channel.ChannelPipeline;
import org.jspecify.annotations.Nullable;

/** The protocol's side of one connection, which has at most one request open. */
interface Dialogue {

  /** How a request ended: with a kind of error or none, and whether the connection can go on. */
  record Outcome(@Nullable String error, boolean reusable) {
    static final Outcome GOOD = new Outcome(null, true);

    static Outcome broken(String error) {
      return new Outcome(error, false);
    }
  }

  default void addCodecs(ChannelPipeline pipeline) {}

  Object nextRequest();

  /** Checks a part of the reply. Returns null while more is to come. */
  @Nullable Outcome read(Object part);

  /** Whether the protocol lets a server close a connection between requests. */
  boolean mayCloseWhenIdle();
}
