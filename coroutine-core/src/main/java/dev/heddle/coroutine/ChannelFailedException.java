package dev.heddle.coroutine;

/**
 * Takes the place of {@link ChannelClosedException}, and of the end of an iteration, for a channel
 * that was closed by {@link Channel#fail}.
 */
public final class ChannelFailedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Creates one with the failure that the channel was given. */
  public ChannelFailedException(Throwable cause) {
    super("The channel was closed by a failure", cause);
  }
}
