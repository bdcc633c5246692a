package dev.heddle.server.http;

/** Answers a request. Each call runs as its own task, and may wait or block. */
@FunctionalInterface
public interface Handler {
  /**
   * Returns the response. An {@link HttpException} is answered with its status, and any other
   * exception with 500, unless the router has a mapper for it.
   */
  Response handle(Request request) throws Exception;
}
