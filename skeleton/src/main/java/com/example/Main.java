package com.example;

import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.StackPool;
import dev.heddle.server.Connection;
import dev.heddle.server.Server;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import java.io.IOException;

/** An HTTP server and a TCP echo server, on loopback. */
public final class Main {
  private Main() {}

  /** Serves until Ctrl-C or SIGTERM, and then lets the requests in flight finish. */
  public static void main(String[] args) throws InterruptedException {
    Router routes =
        Router.builder()
            .get("/hello/{name}", request -> Response.text("Hello, " + request.param("name")))
            .post("/echo", request -> Response.text(request.body().text()))
            .build();

    Server server =
        Server.builder()
            .http(port("HTTP_PORT", 8080), routes)
            .tcp(port("ECHO_PORT", 9000), StackClass.IO, Main::echo)
            .start();
    Runtime.getRuntime().addShutdownHook(new Thread(server::close));

    System.out.printf(
        "ready http=%s echo=%s engine=%s%n",
        server.port("http"), server.port("tcp"), StackPool.shared().engine());
    server.awaitShutdown();
  }

  private static void echo(Connection connection) throws IOException {
    byte[] buffer = new byte[4096];
    for (int n; (n = connection.read(buffer)) >= 0; ) {
      connection.write(buffer, 0, n);
    }
  }

  private static int port(String variable, int usual) {
    String value = System.getenv(variable);
    return value == null ? usual : Integer.parseInt(value.strip());
  }
}
