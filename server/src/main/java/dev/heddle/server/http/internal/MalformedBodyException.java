package dev.heddle.server.http.internal;

import java.io.IOException;

/** A request body is broken or cut short. It is answered with 400 and this message. */
public final class MalformedBodyException extends IOException {
  public MalformedBodyException(String message) {
    super(message);
  }
}
