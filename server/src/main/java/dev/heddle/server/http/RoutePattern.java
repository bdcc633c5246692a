package dev.heddle.server.http;

import dev.heddle.server.http.internal.LogText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A parsed path pattern: literals and parameters, and perhaps a wildcard for the rest. */
final class RoutePattern {
  /** Bounds the recursion of a lookup, which runs on a loop's stack. */
  private static final int MAX_SEGMENTS = 64;

  /** A literal in canonical form, or the name of a parameter. */
  record Segment(String text, boolean parameter) {}

  private final String text;
  private final List<Segment> segments;
  private final @Nullable String wildcard;

  private RoutePattern(String text, List<Segment> segments, @Nullable String wildcard) {
    this.text = text;
    this.segments = List.copyOf(segments);
    this.wildcard = wildcard;
  }

  static RoutePattern parse(String text) {
    if (!text.startsWith("/")) {
      throw invalid(text, "start it with a slash");
    }
    List<String> parts = new ArrayList<>(List.of(text.split("/", -1)));
    parts.removeIf(String::isEmpty);
    if (parts.size() > MAX_SEGMENTS) {
      throw invalid(text, "it may have at most " + MAX_SEGMENTS + " segments");
    }
    List<Segment> segments = new ArrayList<>();
    Set<String> names = new HashSet<>();
    String wildcard = null;
    for (String part : parts) {
      if (wildcard != null) {
        throw invalid(text, "a wildcard must be the last segment");
      } else if (part.equals("*")) {
        wildcard = part;
      } else if (part.startsWith("{") && part.endsWith("...}")) {
        wildcard = name(text, part.substring(1, part.length() - 4), names);
      } else if (part.startsWith("{") && part.endsWith("}")) {
        segments.add(new Segment(name(text, part.substring(1, part.length() - 1), names), true));
      } else {
        segments.add(new Segment(literal(text, part), false));
      }
    }
    return new RoutePattern("/" + String.join("/", parts), segments, wildcard);
  }

  private static String name(String pattern, String name, Set<String> taken) {
    if (!name.matches("[\\p{L}\\p{N}_-]+")) {
      throw invalid(pattern, "a parameter's name is made of letters, digits, _ and -");
    }
    if (!taken.add(name)) {
      throw invalid(pattern, "it has two parameters named " + name);
    }
    return name;
  }

  private static String literal(String pattern, String part) {
    if (part.startsWith(":")) {
      throw invalid(pattern, "write a parameter as {name}, or a leading colon as %3A");
    }
    if (part.chars().anyMatch(c -> c == '{' || c == '}' || c == '*')) {
      throw invalid(pattern, "{name}, {name...} and * must each be a whole segment");
    }
    if (part.contains("?") || part.contains("#")) {
      throw invalid(pattern, "routes match the path only; read the rest with request.query()");
    }
    String canonical = RequestTarget.path("/" + RequestTarget.asSent(part));
    if (canonical == null || canonical.equals("/")) {
      throw invalid(pattern, "no request can have the segment " + LogText.escape(part));
    }
    return canonical.substring(1);
  }

  private static IllegalArgumentException invalid(String pattern, String advice) {
    return new IllegalArgumentException("Invalid route pattern \"" + pattern + "\": " + advice);
  }

  RoutePattern under(RoutePattern prefix) {
    return parse(prefix.text + text);
  }

  /** The segments before any wildcard. */
  List<Segment> segments() {
    return segments;
  }

  boolean hasWildcard() {
    return wildcard != null;
  }

  /** The one canonical path that this matches, if there is only one. */
  @Nullable String literalPath() {
    return hasWildcard() || segments.stream().anyMatch(Segment::parameter)
        ? null
        : commonPath(this);
  }

  boolean matches(String path) {
    List<Segment> literals = new ArrayList<>();
    for (String segment : path.split("/", -1)) {
      if (!segment.isEmpty()) {
        literals.add(new Segment(segment, false));
      }
    }
    return covers(new RoutePattern(path, literals, null));
  }

  /** Whether this matches every path that {@code other} does. */
  boolean covers(RoutePattern other) {
    boolean coversLengths =
        hasWildcard()
            ? segments.size() <= other.segments.size()
            : !other.hasWildcard() && segments.size() == other.segments.size();
    if (!coversLengths) {
      return false;
    }
    for (int i = 0; i < segments.size(); i++) {
      if (!segments.get(i).parameter() && !segments.get(i).equals(other.segments.get(i))) {
        return false;
      }
    }
    return true;
  }

  /** Whether some path matches both. */
  boolean overlaps(RoutePattern other) {
    if (segments.size() > other.segments.size()) {
      return other.overlaps(this);
    }
    for (int i = 0; i < segments.size(); i++) {
      Segment mine = segments.get(i);
      Segment theirs = other.segments.get(i);
      if (!mine.parameter() && !theirs.parameter() && !mine.equals(theirs)) {
        return false;
      }
    }
    return hasWildcard() || segments.size() == other.segments.size();
  }

  /** A canonical path that matches both of two overlapping patterns. */
  String commonPath(RoutePattern other) {
    if (segments.size() > other.segments.size()) {
      return other.commonPath(this);
    }
    List<String> path = new ArrayList<>();
    for (int i = 0; i < other.segments.size(); i++) {
      boolean mineDecides = i < segments.size() && !segments.get(i).parameter();
      path.add((mineDecides ? segments : other.segments).get(i).text());
    }
    return "/" + String.join("/", path);
  }

  /** The decoded value of a parameter in a path that matches, or null if there is no such name. */
  @Nullable String extract(String name, String path) {
    int start = 1;
    for (Segment segment : segments) {
      int end = segmentEnd(path, start);
      if (segment.parameter() && segment.text().equals(name)) {
        return RequestTarget.unescape(path.substring(start, end));
      }
      start = end + 1;
    }
    if (!name.equals(wildcard)) {
      return null;
    }
    String rest = path.substring(Math.min(start, path.length()));
    // Decoded, it would look like a separator, and could bring back the dot segments.
    if (rest.contains("%2F")) {
      throw new HttpException(400, "The path must not contain an encoded slash");
    }
    return RequestTarget.unescape(rest);
  }

  @Nullable String wildcardName() {
    return wildcard;
  }

  static int segmentEnd(String path, int start) {
    int slash = path.indexOf('/', start);
    return slash < 0 ? path.length() : slash;
  }

  @Override
  public String toString() {
    return text;
  }
}
