package dev.heddle.server.http;

import org.jspecify.annotations.Nullable;

/**
 * Ends a request with an error status. The message is the response's text, so it must be fit for
 * the client. This exception records no stack trace, and is logged only if its status is 500 or
 * above and it has a cause. A subclass can have an exception mapper of its own.
 */
public class HttpException extends RuntimeException {
  private final int status;
  private final String[] headers;

  /** Creates an error with a status from 400 to 599. */
  public HttpException(int status, String message) {
    this(status, message, null);
  }

  /** Creates an error with a status from 400 to 599, and a cause that the client never sees. */
  public HttpException(int status, String message, @Nullable Throwable cause) {
    this(status, message, cause, new String[0]);
  }

  private HttpException(int status, String message, @Nullable Throwable cause, String[] headers) {
    super(message, cause, true, false);
    if (status < 400 || status > 599) {
      throw new IllegalArgumentException("An error's status is from 400 to 599, not " + status);
    }
    this.status = status;
    this.headers = headers;
  }

  /** An error whose response must carry a header, whoever renders it. */
  static HttpException withHeader(int status, String message, String name, String value) {
    return new HttpException(status, message, null, new String[] {name, value});
  }

  static HttpException tryAgain(String message) {
    return withHeader(503, message, "Retry-After", "1");
  }

  /** Returns the response's status. */
  public final int status() {
    return status;
  }

  final Response addHeadersTo(Response response) {
    return headers.length == 0 ? response : response.withHeader(headers[0], headers[1]);
  }
}
