package dev.heddle.server;

import dev.heddle.coroutine.Coroutines;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.logging.LogManager;
import java.util.stream.Stream;

/** A program that embeds servers, and prints what it sees. It uses no test library. */
public final class EmbeddedProgram {
  private EmbeddedProgram() {}

  public static void main(String[] arguments) throws Exception {
    LogManager
        .getLogManager(); // Has a hook of its own, and Netty logs there if SLF4J has no backend.
    int hooks = shutdownHooks();
    try (Server one = start("one")) {
      try (Server two = start("two")) {
        System.out.println("engine " + two.scheduler().stackPool().engine());
        System.out.println("two " + get(two.port(), "/"));
        System.out.println("new hooks " + (shutdownHooks() - hooks));
      }
      System.out.println("one " + get(one.port(), "/"));
      for (String path : new String[] {"/health", "/metrics", "/dashboard/charts.js"}) {
        String reply = get(one.port("admin"), path);
        System.out.println(path + " " + reply.lines().findFirst().orElseThrow());
      }
    }
    if (arguments.length > 0) {
      cycle(Integer.parseInt(arguments[0]));
    }
    System.out.println("main ends");
  }

  private static Server start(String name) {
    ClassLoader own = EmbeddedProgram.class.getClassLoader();
    Router routes =
        Router.builder()
            .get(
                "/",
                request -> {
                  Coroutines.sleep(Duration.ofNanos(1000));
                  boolean same = own.equals(Thread.currentThread().getContextClassLoader());
                  return Response.text(name + (same ? " in its loader" : " in another loader"));
                })
            .build();
    return Server.builder().loops(1).http(0, routes).admin(0).start();
  }

  private static void cycle(int times) throws Exception {
    long[] before = footprint();
    for (int i = 0; i < times; i++) {
      try (Server server = start("again")) {
        if (!get(server.port(), "/").startsWith("200")) {
          throw new IllegalStateException("Server " + i + " did not answer");
        }
      }
    }
    long[] after = footprint();
    // The kernel lists a thread for a moment after it has been joined.
    for (int i = 0; i < 500 && after[0] > before[0]; i++) {
      Thread.sleep(10);
      after = footprint();
    }
    System.out.printf(
        "growth threads=%d descriptors=%d mappings=%d%n",
        after[0] - before[0], after[1] - before[1], after[2] - before[2]);
  }

  private static long[] footprint() throws IOException {
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"));
        Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"));
        Stream<String> mappings = Files.lines(Path.of("/proc/self/maps"))) {
      return new long[] {threads.count(), descriptors.count(), mappings.count()};
    }
  }

  private static int shutdownHooks() throws ReflectiveOperationException {
    Field hooks = Class.forName("java.lang.ApplicationShutdownHooks").getDeclaredField("hooks");
    hooks.setAccessible(true);
    return ((Map<?, ?>) hooks.get(null)).size();
  }

  private static String get(int port, String path) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      String request = "GET " + path + " HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
      String reply = new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      return reply.substring(9, 13) + reply.substring(reply.indexOf("\r\n\r\n") + 4);
    }
  }
}
