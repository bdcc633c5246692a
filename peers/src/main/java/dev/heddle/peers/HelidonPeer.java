package dev.heddle.peers;

import io.helidon.http.Header;
import io.helidon.http.HeaderNames;
import io.helidon.http.HeaderValues;
import io.helidon.http.Status;
import io.helidon.logging.common.LogConfig;
import io.helidon.webserver.WebServer;
import io.helidon.webserver.http.HttpRouting;
import io.helidon.webserver.http.ServerRequest;
import io.helidon.webserver.http.ServerResponse;
import io.helidon.webserver.http1.Http1Config;
import java.time.Duration;

/** Helidon SE: a virtual thread for each connection. */
final class HelidonPeer {
  private static final Header TEXT =
      HeaderValues.createCached(HeaderNames.CONTENT_TYPE, Reply.TEXT_TYPE);
  private static final Header JSON =
      HeaderValues.createCached(HeaderNames.CONTENT_TYPE, Reply.JSON_TYPE);

  /** Without a queue, each pipelined reply is a write of its own. */
  private static final int WRITE_QUEUE = 8192;

  private HelidonPeer() {}

  static String start(Notes notes) {
    LogConfig.configureRuntime();
    WebServer server =
        WebServer.builder()
            .host(Work.HOST)
            .port(0)
            .backlog(Work.BACKLOG)
            .writeQueueLength(WRITE_QUEUE)
            .smartAsyncWrites(true)
            .connectionOptions(socket -> socket.tcpNoDelay(true).readTimeout(Duration.ZERO))
            .addProtocol(
                Http1Config.builder().log(log -> log.receiveLog(false).sendLog(false)).build())
            .routing(routes -> route(routes, notes))
            .build()
            .start();
    return "http=" + server.port();
  }

  private static void route(HttpRouting.Builder routes, Notes notes) {
    routes
        .get("/plaintext", (request, response) -> send(response, Reply.GREETING))
        .get("/json", (request, response) -> send(response, Reply.message()))
        .get("/wait", (request, response) -> send(response, Reply.afterSleep()))
        .get("/compute/{n}", (request, response) -> send(response, Reply.computed(number(request))))
        .get(
            "/notes/{n}",
            (request, response) -> send(response, Reply.note(notes, number(request))));
  }

  private static long number(ServerRequest request) {
    return Long.parseLong(request.path().pathParameters().get("n"));
  }

  private static void send(ServerResponse response, Reply reply) {
    response
        .status(Status.create(reply.status()))
        .header(reply.isJson() ? JSON : TEXT)
        .send(reply.body());
  }
}
