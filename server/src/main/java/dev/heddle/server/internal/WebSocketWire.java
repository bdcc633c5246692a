package dev.heddle.server.internal;

import dev.heddle.coroutine.internal.Strand;
import dev.heddle.server.http.internal.Exchange;
import dev.heddle.server.websocket.CloseStatus;
import dev.heddle.server.websocket.WebSocketException;
import dev.heddle.server.websocket.WebSocketOptions;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What a WebSocket's handler shares with its {@link WebSocketPump}. Thread-safe. */
public final class WebSocketWire {
  final LinkExchange exchange;
  final WebSocketOptions options;
  final MessageInbox inbox;
  final MessageOutbox outbox;
  private final Link link;
  private volatile @Nullable CloseStatus status;
  private volatile boolean closedByUser;

  private WebSocketWire(LinkExchange exchange, WebSocketOptions options) {
    this.exchange = exchange;
    this.options = options;
    this.link = exchange.link;
    this.inbox = new MessageInbox(link);
    this.outbox = new MessageOutbox(link, this::closed);
  }

  /** Answers 101, and returns null if the exchange has no socket, as in a test of a router. */
  public static @Nullable WebSocketWire open(
      Exchange exchange, String[] headers, WebSocketOptions options) throws IOException {
    if (!(exchange instanceof LinkExchange http1)) {
      exchange.send(101, null, headers, new byte[0]);
      return null;
    }
    WebSocketWire wire = new WebSocketWire(http1, options);
    http1.upgrade(headers, wire);
    return wire;
  }

  public @Nullable Payload receive() throws IOException {
    return inbox.take();
  }

  public void send(Payload message) throws IOException {
    outbox.put(message);
  }

  public boolean trySend(Payload message) throws IOException {
    return outbox.tryPut(message);
  }

  public void close(CloseStatus wanted) {
    Strand.current().requireRoom();
    closedByUser = true;
    settle(wanted);
    inbox.close();
    outbox.end();
    link.signal();
  }

  public @Nullable CloseStatus status() {
    return status;
  }

  /** Records why the WebSocket ends. The first reason stands, and is returned. */
  synchronized CloseStatus settle(CloseStatus reason) {
    CloseStatus first = Objects.requireNonNullElse(status, reason);
    status = first;
    return first;
  }

  /** Ends input with an error, after the messages so far. */
  void fail(int code, String reason) {
    settle(new CloseStatus(code, reason));
    inbox.end(this::closed);
  }

  /** On the loop: the socket has closed. */
  void onClosed(String reason) {
    fail(CloseStatus.ABNORMAL, reason);
    outbox.close();
    boolean onlySends = inbox.taken() == 0 && inbox.isSettled() && !inbox.isAwaited();
    watchHandler(onlySends ? 0 : -1);
  }

  /** Cancels a handler that neither knows of the end nor is on its way to it. */
  @SuppressWarnings("FutureReturnValueIgnored") // The loop cancels it when it stops.
  private void watchHandler(long takenBefore) {
    if (closedByUser || exchange.hasEnded() || inbox.isEndSeen()) {
      return;
    }
    long taken = inbox.taken();
    if (taken == takenBefore) {
      exchange.cancel();
    } else if (!link.loop.isShuttingDown()) {
      long patience = TimeUnit.NANOSECONDS.convert(options.closeTimeout());
      link.loop.schedule(() -> watchHandler(taken), patience, TimeUnit.NANOSECONDS);
    }
  }

  private IOException closed() {
    return new WebSocketException(Objects.requireNonNull(status));
  }

  /** Whether a close frame may carry this code. */
  public static boolean isSendable(int code) {
    return (code >= 1000 && code <= 1003)
        || (code >= 1007 && code <= 1014)
        || (code >= 3000 && code <= 4999);
  }
}
