package dev.heddle.server.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;

/** A loopback client that sends exactly the bytes it is given, and reads responses strictly. */
public final class RawClient implements AutoCloseable {
  private final Socket socket;
  private final InputStream input;

  public RawClient(int port) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
    input = new BufferedInputStream(socket.getInputStream(), 512);
  }

  public Socket socket() {
    return socket;
  }

  public InputStream input() {
    return input;
  }

  /** Sends one byte for each char. */
  public RawClient send(String text) throws IOException {
    return send(text.getBytes(StandardCharsets.ISO_8859_1));
  }

  public RawClient send(byte[] bytes) throws IOException {
    socket.getOutputStream().write(bytes);
    return this;
  }

  public RawClient get(String target) throws IOException {
    return send(head("GET", target));
  }

  /** An HTTP/1.1 request head with a Host and these header lines. */
  public static String head(String method, String target, String... headers) {
    StringBuilder head = new StringBuilder(method + " " + target + " HTTP/1.1\r\nHost: test\r\n");
    for (String header : headers) {
      head.append(header).append("\r\n");
    }
    return head.append("\r\n").toString();
  }

  public RawClient shutdownOutput() throws IOException {
    socket.shutdownOutput();
    return this;
  }

  public byte[] read(int count) throws IOException {
    byte[] bytes = input.readNBytes(count);
    if (bytes.length < count) {
      throw new EOFException("Got " + bytes.length + " of " + count + " bytes");
    }
    return bytes;
  }

  /** Reads a line that ends in CRLF. */
  public String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int c; (c = input.read()) != '\n'; line.append((char) c)) {
      if (c < 0) {
        throw new EOFException("The connection closed after \"" + line + "\"");
      }
    }
    assertThat(line).endsWith("\r");
    return line.substring(0, line.length() - 1);
  }

  public String readToEnd() throws IOException {
    return new String(input.readAllBytes(), StandardCharsets.UTF_8);
  }

  /** Reads a response's head and nothing more. */
  public Reply replyHead() throws IOException {
    String statusLine = readLine();
    assertThat(statusLine).matches("HTTP/1\\.1 \\d{3} .*");
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String line; !(line = readLine()).isEmpty(); ) {
      String[] field = line.split(": ", 2);
      headers.merge(field[0], field[1], (first, second) -> first + ", " + second);
    }
    return new Reply(Integer.parseInt(statusLine.substring(9, 12)), headers, new byte[0]);
  }

  /** Reads a whole response, and throws {@link EOFException} if it is cut short. */
  public Reply reply() throws IOException {
    Reply head = replyHead();
    if (head.status() < 200 || head.status() == 204 || head.status() == 304) {
      return head;
    }
    String length = head.header("Content-Length");
    byte[] body;
    if ("chunked".equals(head.header("Transfer-Encoding"))) {
      assertThat(length).isNull();
      body = readChunks();
    } else {
      body = length == null ? input.readAllBytes() : read(Integer.parseInt(length));
    }
    return new Reply(head.status(), head.headers(), body);
  }

  public byte[] readChunk() throws IOException {
    byte[] chunk = read(Integer.parseInt(readLine(), 16));
    assertThat(readLine()).isEmpty();
    return chunk;
  }

  public byte[] readChunks() throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (byte[] chunk; (chunk = readChunk()).length > 0; ) {
      body.write(chunk);
    }
    return body.toByteArray();
  }

  /** Waits for the server's orderly close, with no more bytes before it. */
  public void assertClosed() throws IOException {
    assertThat(readToEnd()).as("bytes before the close").isEmpty();
  }

  /** Waits for the server to close or reset the connection, with no more bytes before that. */
  public void assertDropped() throws IOException {
    try {
      assertClosed();
    } catch (SocketException expected) {
      // A reset.
    }
  }

  /** Closes with a reset, as a client that has crashed. */
  public void reset() throws IOException {
    if (!socket.isClosed()) {
      socket.setSoLinger(true, 0);
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
