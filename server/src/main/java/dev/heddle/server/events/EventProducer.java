package dev.heddle.server.events;

/** Sends one client's events, on the task of its request. */
@FunctionalInterface
public interface EventProducer {
  /** The stream ends when this returns. It is cancelled when the client is found to have gone. */
  void produce(EventStream events) throws Exception;
}
