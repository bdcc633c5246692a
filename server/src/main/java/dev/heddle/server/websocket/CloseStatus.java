package dev.heddle.server.websocket;

/**
 * Why a WebSocket ended, in the terms of RFC 6455, section 7.4.
 *
 * @param code a registered code, such as the constants here, or an application's own from 3000 to
 *     4999
 * @param reason text for people, often empty. It may come from the peer.
 */
public record CloseStatus(int code, String reason) {
  /** The work is done. */
  public static final int NORMAL = 1000;

  /** The server is shutting down, or the browser has left the page. */
  public static final int GOING_AWAY = 1001;

  /** A frame broke the protocol. */
  public static final int PROTOCOL_ERROR = 1002;

  /** A kind of message that is not accepted, such as binary where text is expected. */
  public static final int UNSUPPORTED_DATA = 1003;

  /** The peer's close frame had no code. Never sent. */
  public static final int NO_CODE = 1005;

  /** The connection ended without a close frame. Never sent. */
  public static final int ABNORMAL = 1006;

  /** A message did not match its kind, such as text that is not UTF-8. */
  public static final int INVALID_DATA = 1007;

  /** The peer broke a rule of the application. */
  public static final int POLICY_VIOLATION = 1008;

  /** A message was over the limit. */
  public static final int TOO_BIG = 1009;

  /** The handler failed. */
  public static final int INTERNAL_ERROR = 1011;

  /** The server is overloaded. */
  public static final int TRY_AGAIN_LATER = 1013;
}
