package dev.heddle.loadtest.compare;

import dev.heddle.loadtest.ScriptedServer;
import java.io.IOException;
import java.io.OutputStream;

/** Stands in for the peers' jar. Some names play a server with a fault. */
public final class FakePeer {
  private FakePeer() {}

  public static void main(String[] arguments) throws IOException {
    String name = arguments[0];
    if (name.equals("jetty")) {
      System.exit(1);
    }
    boolean database = arguments.length == 2;
    ScriptedServer http =
        name.equals("helidon")
            ? new ScriptedServer(
                socket -> socket.getInputStream().transferTo(OutputStream.nullOutputStream()))
            : ScriptedServer.http(
                request -> ScriptedServer.ok(body(name, request.split(" ")[1], database)));
    System.out.printf(
        "ready http=%d echo=%d engine=fake version=1.2%n",
        http.address().getPort(), ScriptedServer.echo().address().getPort());
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }

  private static String body(String name, String path, boolean database) {
    if (path.startsWith("/compute/")) {
      long x = 1;
      for (long left = Long.parseLong(path.substring("/compute/".length())); left > 0; left--) {
        x ^= x << 13;
        x ^= x >>> 7;
        x ^= x << 17;
      }
      return Long.toString(x);
    }
    if (path.equals("/notes/1")) {
      return database ? "{\"id\":1,\"text\":\"Buy thread\"}" : "no database";
    }
    return name.equals("vertx") ? "Goodbye" : "Hello, World!";
  }
}
