package dev.heddle.server.http;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the most specific pattern for a canonical path, by trying a literal, then a parameter, then
 * a wildcard at each segment. It is filled before it is shared, and read on loops' stacks.
 */
final class PathTree {
  private final Map<String, RouteEndpoint> literalPaths = new HashMap<>();
  private final Node root = new Node();

  /** Adds an endpoint, unless one with an equivalent pattern came first. */
  void add(RouteEndpoint endpoint) {
    RoutePattern pattern = endpoint.pattern();
    String literalPath = pattern.literalPath();
    if (literalPath != null) {
      literalPaths.putIfAbsent(literalPath, endpoint);
      return;
    }
    Node node = root;
    for (RoutePattern.Segment segment : pattern.segments()) {
      node = node.child(segment);
    }
    if (pattern.hasWildcard() && node.wildcard == null) {
      node.wildcard = endpoint;
    } else if (!pattern.hasWildcard() && node.exact == null) {
      node.exact = endpoint;
    }
  }

  @Nullable RouteEndpoint find(String path) {
    RouteEndpoint literal = literalPaths.get(path);
    return literal != null ? literal : root.find(path, 1);
  }

  private static final class Node {
    private final Map<String, Node> literals = new HashMap<>();
    private @Nullable Node parameter;
    private @Nullable RouteEndpoint exact;
    private @Nullable RouteEndpoint wildcard;

    Node child(RoutePattern.Segment segment) {
      if (!segment.parameter()) {
        return literals.computeIfAbsent(segment.text(), text -> new Node());
      }
      if (parameter == null) {
        parameter = new Node();
      }
      return parameter;
    }

    @Nullable RouteEndpoint find(String path, int start) {
      if (start >= path.length()) {
        return exact != null ? exact : wildcard;
      }
      int end = RoutePattern.segmentEnd(path, start);
      Node literal = literals.isEmpty() ? null : literals.get(path.substring(start, end));
      RouteEndpoint found = literal == null ? null : literal.find(path, end + 1);
      if (found == null && parameter != null) {
        found = parameter.find(path, end + 1);
      }
      return found != null ? found : wildcard;
    }
  }
}
