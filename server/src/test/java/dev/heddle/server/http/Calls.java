package dev.heddle.server.http;

import java.io.IOException;

/** Shorthands for calling a router without a socket. */
final class Calls {
  private Calls() {}

  static Request.Builder request(String method, String target, String... headers) {
    Request.Builder request = Request.builder(method, target);
    for (int i = 0; i < headers.length; i += 2) {
      request.header(headers[i], headers[i + 1]);
    }
    return request;
  }

  static Response call(Router router, String method, String target, String... headers)
      throws IOException {
    return router.handle(request(method, target, headers).build());
  }

  static Response get(Router router, String target, String... headers) throws IOException {
    return call(router, "GET", target, headers);
  }

  /** The status and the body, as in {@code 404 Not Found}. */
  static String summary(Response response) throws Exception {
    return response.status() + " " + response.bodyText();
  }

  /** A router with one route, which takes every request. */
  static Router serving(Handler handler, Middleware... middleware) {
    Router.Builder router = Router.builder().route("*", "/*", handler);
    for (Middleware each : middleware) {
      router.use(each);
    }
    return router.build();
  }

  static Handler throwing(Exception e) {
    return request -> {
      throw e;
    };
  }
}
