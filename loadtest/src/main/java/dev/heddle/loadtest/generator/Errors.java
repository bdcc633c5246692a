package dev.heddle.loadtest.generator;

/** The kinds of error that a run counts. */
public final class Errors {
  public static final String CONNECT = "cannot connect";
  public static final String CLOSED = "closed";
  public static final String RESET = "reset";
  public static final String TIMEOUT = "timeout";
  public static final String WRONG_REPLY = "wrong reply";
  public static final String MALFORMED_REPLY = "malformed reply";

  private Errors() {}

  /** An HTTP status other than the expected one. */
  public static String status(int code) {
    return code >= 100 && code <= 999 ? "status " + code : MALFORMED_REPLY;
  }
}
