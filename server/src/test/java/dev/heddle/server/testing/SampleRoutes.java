package dev.heddle.server.testing;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Random;

/** Routes like the demo's, for tests of the wire protocols. */
public final class SampleRoutes {
  public static final String BINARY = "application/octet-stream";
  public static final String HELLO = "200 Hello, World!";

  private SampleRoutes() {}

  public static Router.Builder builder() {
    return Router.builder()
        .get("/plaintext", request -> Response.text("Hello, World!"))
        .get("/status/{code}", request -> Response.of(request.intParam("code")))
        .get(
            "/header/{name}",
            request -> Response.text(request.header(request.param("name")).orElse("none")))
        .get("/whole/{n}", request -> Response.bytes(BINARY, pattern(request.intParam("n"))))
        .get(
            "/bytes/{n}",
            request -> Response.stream(BINARY, out -> writeZeros(out, request.longParam("n"))))
        .get("/recurse/{depth}", request -> Response.text("" + recurse(request.intParam("depth"))))
        .get(
            "/sleep/{ms}",
            request -> {
              Coroutines.sleep(Duration.ofMillis(request.intParam("ms")));
              return Response.text("slept");
            })
        .post("/ignore", request -> Response.text("ignored"))
        .post("/text", request -> Response.text(request.body().text()))
        .post("/echo", request -> Response.stream(BINARY, request.body().stream()::transferTo))
        .post(
            "/length",
            request ->
                Response.text(
                    "" + request.body().stream().transferTo(OutputStream.nullOutputStream())));
  }

  public static Router build() {
    return builder().build();
  }

  /** Bytes in which a lost, doubled or moved piece shows. */
  public static byte[] pattern(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  public static int recurse(int depth) {
    return depth == 0 ? 0 : 1 + recurse(depth - 1);
  }

  private static void writeZeros(OutputStream out, long count) throws Exception {
    byte[] zeros = new byte[16 << 10];
    for (long left = count; left > 0; left -= zeros.length) {
      out.write(zeros, 0, (int) Math.min(left, zeros.length));
    }
  }
}
