package dev.heddle.peers;

import java.nio.ByteBuffer;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.PreEncodedHttpField;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.util.thread.QueuedThreadPool;
import org.eclipse.jetty.util.thread.VirtualThreadPool;

/** Jetty's core API, without servlets: a handler that may block, on virtual threads. */
final class JettyPeer extends Handler.Abstract {
  private static final HttpField TEXT =
      new PreEncodedHttpField(HttpHeader.CONTENT_TYPE, Reply.TEXT_TYPE);
  private static final HttpField JSON =
      new PreEncodedHttpField(HttpHeader.CONTENT_TYPE, Reply.JSON_TYPE);

  /** More than the connections of any workload, so that no request waits for a thread. */
  private static final int MAX_HANDLERS = 20_000;

  private static final long IDLE_MILLIS = 75_000;

  private final Notes notes;

  private JettyPeer(Notes notes) {
    this.notes = notes;
  }

  static String start(Notes notes) throws Exception {
    VirtualThreadPool handlers = new VirtualThreadPool();
    handlers.setMaxConcurrentTasks(MAX_HANDLERS);
    QueuedThreadPool threads = new QueuedThreadPool();
    threads.setVirtualThreadsExecutor(handlers);
    Server server = new Server(threads);

    HttpConfiguration http = new HttpConfiguration();
    http.setSendServerVersion(false);
    ServerConnector connector = new ServerConnector(server, new HttpConnectionFactory(http));
    connector.setHost(Work.HOST);
    connector.setAcceptQueueSize(Work.BACKLOG);
    connector.setAcceptedTcpNoDelay(true);
    connector.setIdleTimeout(IDLE_MILLIS);
    server.addConnector(connector);
    server.setHandler(new JettyPeer(notes));
    server.start();
    return "http=" + connector.getLocalPort();
  }

  @Override
  public boolean handle(Request request, Response response, Callback callback) {
    String path = request.getHttpURI().getPath();
    Reply reply = path.equals("/wait") ? Reply.afterSleep() : Reply.to(path, notes);
    response.setStatus(reply.status());
    response.getHeaders().add(reply.isJson() ? JSON : TEXT);
    response.write(true, ByteBuffer.wrap(reply.body()), callback);
    return true;
  }
}
