package dev.heddle.server.http.internal;

import java.util.List;

/** What a transport needs of a router. Every {@code Router} can be cast to this. */
public interface Routes {
  /** Every endpoint that {@link #find} can return, each at its {@link Endpoint#index}. */
  List<Endpoint> endpoints();

  /**
   * Finds the endpoint for a request, in time that does not depend on the number of routes. A
   * request that no route matches, or whose target is malformed, gets an endpoint too.
   *
   * <p>Fit for a loop's stack: it runs no user code, takes no lock, and never logs or throws.
   *
   * @param target as in {@link Exchange#target}
   */
  Endpoint find(String method, String target);
}
