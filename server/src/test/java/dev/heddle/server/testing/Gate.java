package dev.heddle.server.testing;

import static dev.heddle.server.testing.Eventually.eventually;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.server.http.Handler;
import dev.heddle.server.http.Response;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds handlers, parked or blocked, until the test opens it. */
public final class Gate {
  private final CompletableFuture<Boolean> opened = new CompletableFuture<>();
  private final AtomicInteger arrivals = new AtomicInteger();

  /** Waits by parking, which a cancellation ends. */
  public void park() throws Exception {
    arrivals.incrementAndGet();
    Coroutines.await(opened.copy());
  }

  /** Waits by blocking the thread, with no hint to the scheduler. */
  public void block() throws Exception {
    arrivals.incrementAndGet();
    opened.get(2 * Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  /** A handler that parks here, and then answers "held". */
  public Handler holder() {
    return request -> {
      park();
      return Response.text("held");
    };
  }

  public int arrivals() {
    return arrivals.get();
  }

  public void awaitArrivals(int count) {
    eventually().until(arrivals::get, arrived -> arrived >= count);
  }

  public void open() {
    opened.complete(true);
  }
}
