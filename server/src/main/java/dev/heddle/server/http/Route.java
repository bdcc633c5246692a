package dev.heddle.server.http;

/** A route as it was declared. */
record Route(String method, RoutePattern pattern, RouteOptions options, Handler handler) {
  static final String ANY_METHOD = "*";

  Route under(RoutePattern prefix) {
    return new Route(method, pattern.under(prefix), options, handler);
  }

  /** Throws if a request could match both routes, and neither is more specific. */
  void checkAgainst(Route other) {
    if (!pattern.overlaps(other.pattern) || !(coversMethod(other) || other.coversMethod(this))) {
      return;
    }
    boolean covers = covers(other);
    if (covers == other.covers(this)) {
      String problem =
          covers
              ? "they match the same requests, such as %s. Remove one"
              : "both match %s, and neither is more specific. Change one so that it is";
      throw new IllegalArgumentException(
          ("The routes %s and %s conflict: " + problem)
              .formatted(this, other, pattern.commonPath(other.pattern)));
    }
  }

  private boolean covers(Route other) {
    return coversMethod(other) && pattern.covers(other.pattern);
  }

  private boolean coversMethod(Route other) {
    return method.equals(other.method)
        || method.equals(ANY_METHOD)
        || (method.equals("GET") && other.method.equals("HEAD"));
  }

  @Override
  public String toString() {
    return method + " " + pattern;
  }
}
