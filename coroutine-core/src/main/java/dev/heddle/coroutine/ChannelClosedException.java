package dev.heddle.coroutine;

/** Thrown by a send to a closed {@link Channel}, and by a receive from one that is also empty. */
public final class ChannelClosedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Creates one. */
  public ChannelClosedException() {
    super("The channel is closed");
  }
}
