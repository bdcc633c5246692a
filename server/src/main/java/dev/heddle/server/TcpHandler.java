package dev.heddle.server;

/** Serves one TCP connection from start to end, as sequential code on a stack of its own. */
@FunctionalInterface
public interface TcpHandler {
  /**
   * Serves a connection. When this returns or throws, what was written is sent and the connection
   * is closed. An exception is logged once and affects nothing else.
   */
  void handle(Connection connection) throws Exception;
}
