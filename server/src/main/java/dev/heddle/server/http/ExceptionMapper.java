package dev.heddle.server.http;

/**
 * Turns an exception into a response.
 *
 * @param <E> the exceptions that it handles
 */
@FunctionalInterface
public interface ExceptionMapper<E extends Exception> {
  /** Returns the response for a request that failed with {@code exception}. */
  Response map(Request request, E exception) throws Exception;
}
