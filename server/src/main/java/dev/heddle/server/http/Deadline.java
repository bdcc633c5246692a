package dev.heddle.server.http;

import dev.heddle.coroutine.Coroutines;
import java.time.Duration;

/** See {@link Middleware#deadline}. */
final class Deadline implements Middleware {
  private final Duration timeout;

  Deadline(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException("A deadline must be positive, not " + timeout);
    }
    this.timeout = timeout;
  }

  @Override
  public Response handle(Request request, Handler next) throws Exception {
    long start = System.nanoTime();
    Response response = Coroutines.withTimeout(timeout, () -> next.handle(request));
    BodyWriter writer = response.writer();
    if (writer == null || response.status() == 101) { // A WebSocket outlives its request.
      return response;
    }
    return response.withWriter(
        response.length(),
        out -> {
          Duration left = timeout.minusNanos(System.nanoTime() - start);
          Coroutines.withTimeout(left, () -> writer.writeTo(out));
        });
  }
}
