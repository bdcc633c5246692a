package dev.heddle.loadtest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;

/** A loopback server with a thread per connection, which can misbehave as a test wishes. */
public final class ScriptedServer implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  public interface Script {
    void serve(Socket socket) throws IOException, InterruptedException;
  }

  public ScriptedServer(Script script) throws IOException {
    threads.submit(
        () -> {
          while (true) {
            Socket socket = listener.accept();
            threads.submit(
                () -> {
                  try (socket) {
                    socket.setTcpNoDelay(true);
                    script.serve(socket);
                  }
                  return null;
                });
          }
        });
  }

  public static ScriptedServer echo() throws IOException {
    return new ScriptedServer(
        socket -> socket.getInputStream().transferTo(socket.getOutputStream()));
  }

  /** Answers each request, given as text with its body, with the bytes of a response. */
  public static ScriptedServer http(UnaryOperator<String> answer) throws IOException {
    return new ScriptedServer(
        socket -> {
          while (true) {
            String response = answer.apply(readRequest(socket.getInputStream()));
            socket.getOutputStream().write(response.getBytes(ISO_8859_1));
            if (response.contains("Connection: close")) {
              return;
            }
          }
        });
  }

  public static String ok(String body) {
    return "HTTP/1.1 200 OK\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
  }

  public static String readRequest(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      int next = in.read();
      if (next < 0) {
        throw new IOException("the client has gone");
      }
      head.append((char) next);
    }
    String[] length = head.toString().split("content-length: ");
    int size = length.length == 1 ? 0 : Integer.parseInt(length[1].split("\r")[0]);
    return head + new String(in.readNBytes(size), ISO_8859_1);
  }

  public InetSocketAddress address() {
    return (InetSocketAddress) listener.getLocalSocketAddress();
  }

  public URI url() {
    return URI.create("http://localhost:" + listener.getLocalPort());
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
