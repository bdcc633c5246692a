package dev.heddle.server.codec;

/**
 * Serves one connection in decoded messages.
 *
 * @param <I> what it receives
 * @param <O> what it sends
 */
@FunctionalInterface
public interface MessageHandler<I, O> {
  /** The connection closes when this returns or throws. */
  void handle(MessageConnection<I, O> connection) throws Exception;
}
