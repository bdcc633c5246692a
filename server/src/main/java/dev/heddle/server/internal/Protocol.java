package dev.heddle.server.internal;

import dev.heddle.server.ListenerOptions;
import java.util.List;
import java.util.function.Supplier;

/** What a listener speaks. */
public abstract class Protocol {
  Protocol() {}

  /**
   * Prepares one listener, at start-up.
   *
   * @return what makes a link for each connection that is given to a loop
   */
  abstract LinkFactory prepare(ListenerContext listener);

  /** What a TLS listener offers by ALPN, best first. */
  List<String> applicationProtocols(ListenerOptions options) {
    return List.of();
  }

  /** Prepares what a listener's connections on one loop share. */
  interface LinkFactory {
    Supplier<Link> on(ServerLoop loop);
  }
}
