package dev.heddle.server.http.internal;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The pages that may open a WebSocket, and the spelling of origins, which CORS shares. Browsers
 * send cookies with a handshake from any page, and CORS does not apply to it, so the server has to
 * check.
 */
public record Origins(Set<String> others) {
  public static final Origins SAME = new Origins(Set.of());

  public static final String ANY = "*";
  private static final Pattern ORIGIN =
      Pattern.compile("([a-z][a-z0-9+.-]*)://((?:[\\w.-]+|\\[[0-9a-f:.]+])(?::\\d{1,5})?)/?");

  public static Origins alsoAllowing(List<String> origins) {
    return new Origins(origins.stream().map(Origins::check).collect(Collectors.toSet()));
  }

  /** The scheme is left out of "same", because a proxy in front may have ended TLS. */
  public boolean allows(String origin, String host) {
    String page = normal(origin);
    return others.contains(ANY)
        || others.contains(page)
        || page.equals(normal("http://" + host))
        || page.equals(normal("https://" + host));
  }

  /** Returns a configured origin as browsers send it, or {@link #ANY}. */
  public static String check(String origin) {
    String normal = normal(origin);
    if (!normal.equals(ANY) && !ORIGIN.matcher(normal).matches()) {
      throw new IllegalArgumentException(
          "\""
              + origin
              + "\" is not an origin: give a scheme and a host, as in https://app.example.com, or * for all");
    }
    return normal;
  }

  private static String normal(String origin) {
    String lowerCase = origin.strip().toLowerCase(Locale.ROOT);
    Matcher parts = ORIGIN.matcher(lowerCase);
    if (!parts.matches()) {
      return lowerCase;
    }
    String defaultPort = parts.group(1).equals("https") ? ":443$" : ":80$";
    return parts.group(1) + "://" + parts.group(2).replaceFirst(defaultPort, "");
  }
}
