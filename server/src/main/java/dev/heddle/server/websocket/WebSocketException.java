package dev.heddle.server.websocket;

import dev.heddle.server.http.internal.LogText;
import java.io.IOException;

/** A WebSocket has failed, or was used after its close. A handler need not catch it. */
public final class WebSocketException extends IOException {
  private final int code;
  private final String reason;

  /** Creates one for a WebSocket that ended with this status. */
  public WebSocketException(CloseStatus status) {
    super("The WebSocket is closed with code " + status.code() + suffix(status.reason()));
    this.code = status.code();
    this.reason = status.reason();
  }

  /** Returns why the WebSocket ended. */
  public CloseStatus status() {
    return new CloseStatus(code, reason);
  }

  /** The reason may be the peer's, and must not forge a line of a log. */
  private static String suffix(String reason) {
    return reason.isEmpty() ? "" : ": " + LogText.oneLine(reason);
  }
}
