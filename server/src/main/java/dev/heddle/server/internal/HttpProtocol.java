package dev.heddle.server.internal;

import dev.heddle.coroutine.internal.Site;
import dev.heddle.server.ListenerOptions;
import dev.heddle.server.http.internal.Endpoint;
import dev.heddle.server.http.internal.Routes;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

/** HTTP: a handler borrows a stack for one request, and an idle connection holds none. */
public final class HttpProtocol extends Protocol {
  /** An endpoint as one listener serves it. */
  record Route(
      Endpoint endpoint, Site site, Supplier<String> overflowMessage, ListenerContext listener) {}

  private final Routes routes;

  public HttpProtocol(Routes routes) {
    this.routes = routes;
  }

  @Override
  LinkFactory prepare(ListenerContext listener) {
    List<Route> table = routes.endpoints().stream().map(each -> route(each, listener)).toList();
    return loop -> {
      Http1Commons commons =
          new Http1Commons(
              listener.plan().limits(), routes, table, listener.plan().options().isHttp2Enabled());
      return () -> new Http1Link(loop, commons);
    };
  }

  @Override
  List<String> applicationProtocols(ListenerOptions options) {
    return options.isHttp2Enabled()
        ? List.of("h2", "http/1.1", "http/1.0")
        : List.of("http/1.1", "http/1.0");
  }

  private static Route route(Endpoint endpoint, ListenerContext listener) {
    ListenerOptions options = listener.plan().options();
    Site site =
        listener
            .scheduler()
            .newSite(
                endpoint.name(),
                Objects.requireNonNullElse(endpoint.stackClass(), options.stackClass()),
                endpoint.blocking() || options.isBlocking());
    return new Route(listener.meters().watch(endpoint, site), site, site::noteOverflow, listener);
  }
}
