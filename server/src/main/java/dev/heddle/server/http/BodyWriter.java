package dev.heddle.server.http;

import java.io.OutputStream;

/** Produces a streamed response body, on the handler's task, after the handler has returned. */
@FunctionalInterface
public interface BodyWriter {
  /**
   * Writes the body. A write parks while the client is slow, and needs no flush. The head goes out
   * with the first write or flush: an exception before that is answered like a handler's, and one
   * after it aborts the connection. The body ends when this method returns, not when {@code out} is
   * closed.
   */
  void writeTo(OutputStream out) throws Exception;
}
