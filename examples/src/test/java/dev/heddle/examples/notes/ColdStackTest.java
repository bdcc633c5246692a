package dev.heddle.examples.notes;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.joran.JoranConfigurator;
import dev.heddle.examples.ChildJvm;
import dev.heddle.examples.Clients;
import dev.heddle.examples.Main;
import dev.heddle.server.Server;
import dev.heddle.server.http.Request;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.LoggerFactory;

/** Class loading nests deeply, so a library needs most stack the first time that it runs. */
class ColdStackTest {
  /** Leaves the first use of each library to a handler on the default class. */
  static final class ColdServer {
    public static void main(String[] args) throws InterruptedException {
      Router routes =
          Router.builder().post("/", request -> useEverything(request, Path.of(args[0]))).build();
      try (Server server = Server.builder().http(0, routes).start()) {
        System.out.println("ready http=" + server.port());
        server.awaitShutdown();
      }
    }

    private static Response useEverything(Request request, Path data) throws Exception {
      JoranConfigurator logback = new JoranConfigurator();
      LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
      context.reset();
      logback.setContext(context);
      logback.doConfigure(Main.class.getResource("/logback.xml"));
      context.getLogger("cold").warn("A first trace", new IOException(new SQLException("cause")));
      try (NoteStore store = new NoteStore(data)) {
        return Response.json(store.add(request.body().json(NoteRoutes.Draft.class).text()));
      }
    }
  }

  @Test
  void coldLibrariesFitTheDefaultStackClass(@TempDir Path data) throws Exception {
    try (ChildJvm server = new ChildJvm(ColdServer.class, data.toString())) {
      String answer = Clients.curl(server.port("http"), "POST", "/", "{\"text\":\"cold\"}");
      assertThat(server.log()).contains("A first trace").doesNotContain("StackOverflowError");
      assertThat(answer).isEqualTo("200 {\"id\":1,\"text\":\"cold\"}");
    }
  }
}
