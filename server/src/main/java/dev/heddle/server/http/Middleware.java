package dev.heddle.server.http;

import java.time.Duration;

/**
 * A function around a handler. It may answer by itself, or call {@code next} and change the result.
 *
 * <p>Exceptions pass through middleware, and become responses outside it. To reach those responses
 * too, use {@link Request#beforeResponse}; to act once a streamed body has ended, use {@link
 * Request#afterResponse}.
 */
@FunctionalInterface
public interface Middleware {
  /** Answers the request, usually by calling {@code next}. */
  Response handle(Request request, Handler next) throws Exception;

  /** Returns {@code handler} with this middleware around it. */
  default Handler around(Handler handler) {
    return request -> handle(request, handler);
  }

  /**
   * Logs one line for each request once its response has ended, at INFO on the logger {@code
   * dev.heddle.server.http.AccessLog}.
   */
  static Middleware accessLog() {
    return new AccessLog();
  }

  /**
   * Gives each request an id: its {@code X-Request-Id} header if that is a plain word of at most
   * 128 characters, or else a random one. The id is in {@link Request#id}, in the response's {@code
   * X-Request-Id} header, and in the MDC as {@code requestId}.
   */
  static Middleware requestId() {
    return new RequestIds();
  }

  /**
   * Compresses text, JSON, XML, JavaScript and WebAssembly for clients that accept gzip. It leaves
   * event streams, ranges, and bodies known to be under 1 KiB alone.
   */
  static Middleware gzip() {
    return new Gzip();
  }

  /**
   * Limits the time for a handler and its streamed body together. Past it they are cancelled at
   * their next wait, and the answer is 503, or an aborted connection if the body has started. A
   * blocking call is not interrupted, so JDBC needs its own timeout too.
   */
  static Middleware deadline(Duration timeout) {
    return new Deadline(timeout);
  }
}
