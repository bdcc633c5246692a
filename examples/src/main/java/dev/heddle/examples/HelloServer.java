package dev.heddle.examples;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.server.Server;
import dev.heddle.server.http.Middleware;
import dev.heddle.server.http.Request;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import java.time.Duration;

/** An HTTP server. Try it with {@code curl localhost:8080/hello/you}. */
public final class HelloServer {
  private HelloServer() {}

  public static void main(String... args) throws InterruptedException {
    Router routes =
        Router.builder()
            .use(Middleware.accessLog())
            .get("/hello/{name}", request -> Response.text("Hello, " + request.param("name")))
            .post("/later", HelloServer::later)
            .build();

    int port = args.length > 0 ? Integer.parseInt(args[0]) : 8080;
    try (Server server = Server.builder().http(port, routes).start()) {
      System.out.println("ready http=" + server.port());
      server.awaitShutdown();
    }
  }

  /** Waits twice, for the body and for the clock. Meanwhile its loop serves other requests. */
  private static Response later(Request request) throws Exception {
    String text = request.body().text();
    Coroutines.sleep(Duration.ofMillis(request.query().getInt("ms", 1000)));
    return Response.text("You said: " + text);
  }
}
