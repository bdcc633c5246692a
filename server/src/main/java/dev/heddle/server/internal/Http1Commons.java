package dev.heddle.server.internal;

import dev.heddle.server.Limits;
import dev.heddle.server.http.internal.Routes;
import dev.heddle.server.internal.HttpProtocol.Route;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What one listener's HTTP/1.1 connections on one loop share. Confined to that loop. */
final class Http1Commons {
  final Limits limits;
  final long headerTimeoutNanos;
  final long idleTimeoutNanos;
  final HeadEncoder heads = new HeadEncoder();

  /** Null if the listener does not speak HTTP/2. */
  final @Nullable Http2Commons http2;

  private final Routes routes;
  private final List<Route> table;
  private @Nullable RequestDecoder spareDecoder;

  Http1Commons(Limits limits, Routes routes, List<Route> table, boolean http2) {
    this.http2 = http2 ? new Http2Commons() : null;
    this.limits = limits;
    this.headerTimeoutNanos = TimeUnit.NANOSECONDS.convert(limits.headerTimeout());
    this.idleTimeoutNanos = TimeUnit.NANOSECONDS.convert(limits.idleTimeout());
    this.routes = routes;
    this.table = table;
    this.spareDecoder = new RequestDecoder(limits); // Initialises Netty's codec at start-up.
  }

  Route route(String method, String target) {
    return table.get(routes.find(method, target).index());
  }

  /**
   * Lends a decoder for one request. Most requests arrive whole, so one decoder serves nearly all,
   * and an idle connection has none.
   */
  RequestDecoder borrowDecoder() {
    RequestDecoder decoder = spareDecoder;
    spareDecoder = null;
    return decoder != null ? decoder : new RequestDecoder(limits);
  }

  /** Takes back a decoder that has reached the end of its request. */
  void returnDecoder(RequestDecoder decoder) {
    spareDecoder = decoder;
  }
}
