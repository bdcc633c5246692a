package dev.heddle.server.http;

import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/** See {@link Middleware#requestId}. */
final class RequestIds implements Middleware {
  private static final String HEADER = "X-Request-Id";
  private static final Pattern PLAIN = Pattern.compile("[A-Za-z0-9._:+/=@-]{1,128}");

  @Override
  public Response handle(Request request, Handler next) throws Exception {
    if (request.id().isEmpty()) {
      String id =
          request
              .header(HEADER)
              .filter(sent -> PLAIN.matcher(sent).matches())
              .orElseGet(RequestIds::random);
      request.context().identify(id);
      request.beforeResponse(response -> response.withHeader(HEADER, id));
    }
    return next.handle(request);
  }

  /** Unique, not secret: a SecureRandom would put a lock on every request. */
  private static String random() {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    HexFormat hex = HexFormat.of();
    return hex.toHexDigits(random.nextLong()) + hex.toHexDigits(random.nextLong());
  }
}
