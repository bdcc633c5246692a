package dev.heddle.server.internal;

import java.nio.charset.StandardCharsets;

/** A request that the transport answers itself, before it closes the connection. */
final class Refusal extends Exception {
  private final int status;
  private final String explanation;

  /** The explanation becomes the body, so it holds nothing that the client sent. */
  Refusal(int status, String explanation) {
    super(explanation, null, false, false);
    this.status = status;
    this.explanation = explanation;
  }

  int status() {
    return status;
  }

  String explanation() {
    return explanation;
  }

  byte[] body() {
    return (explanation + "\n").getBytes(StandardCharsets.UTF_8);
  }
}
