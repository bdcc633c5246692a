package dev.heddle.examples;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.Task;
import dev.heddle.coroutine.TaskGroup;
import dev.heddle.server.Server;
import dev.heddle.server.http.Request;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import java.time.Duration;

/**
 * A handler that asks two services at once. Try {@code curl localhost:8080/page/ada}, and then add
 * {@code ?feedMs=5000}: the deadline cancels what is unfinished, and the answer is 503.
 */
public final class FanOutServer {
  private static final Duration DEADLINE = Duration.ofSeconds(1);

  private FanOutServer() {}

  public static void main(String... args) throws InterruptedException {
    Router routes =
        Router.builder()
            .get("/page/{name}", request -> Coroutines.withTimeout(DEADLINE, () -> page(request)))
            .build();
    int port = args.length > 0 ? Integer.parseInt(args[0]) : 8080;
    try (Server server = Server.builder().http(port, routes).start()) {
      System.out.println("ready http=" + server.port());
      server.awaitShutdown();
    }
  }

  private static Response page(Request request) throws Exception {
    String name = request.param("name");
    int feedMillis = request.query().getInt("feedMs", 20);
    return TaskGroup.call(
        group -> {
          Task<String> profile = group.spawn(() -> ask("profile", name, 20));
          Task<String> feed = group.spawn(() -> ask("feed", name, feedMillis));
          return Response.text(profile.join() + ", " + feed.join());
        });
  }

  /** Stands for a call to another service. */
  private static String ask(String service, String name, int millis) {
    Coroutines.sleep(Duration.ofMillis(millis));
    return service + " of " + name;
  }
}
