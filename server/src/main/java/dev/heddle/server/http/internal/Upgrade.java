package dev.heddle.server.http.internal;

/** Marks a body writer whose response is 101, after which it takes over the connection. */
public interface Upgrade {
  /** Answers with these headers, and speaks the new protocol to its end, on the handler's task. */
  void takeOver(Exchange exchange, String[] headers) throws Exception;
}
