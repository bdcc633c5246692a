package dev.heddle.server.websocket;

/** Serves one WebSocket from its upgrade to its end, on the task and stack of its route. */
@FunctionalInterface
public interface WebSocketHandler {
  /** Returning closes the socket with code 1000. Throwing closes it with 1011, and is logged. */
  void handle(WebSocket socket) throws Exception;
}
