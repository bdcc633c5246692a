package dev.heddle.server;

import dev.heddle.server.tls.TlsSession;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream to a peer. A read parks until data arrives and a write parks while the peer is
 * slow. Output leaves at the latest when its task parks, ends or blocks, so there is no flush.
 *
 * <p>Any task or thread may use a connection. One may read at a time. Any number may write, and the
 * bytes of one call are never interleaved with another's.
 *
 * <p>Reads and writes throw {@link dev.heddle.coroutine.CancelledException} in a cancelled task. A
 * read that is cancelled, times out or fails consumes nothing. A cancelled write of up to 32 KiB
 * sends nothing; a longer one that was under way resets the connection.
 *
 * <p>When the peer resets the connection or a write fails, calls that are waiting throw {@link
 * IOException} and the handler is cancelled. A peer that only shuts down its sending side is an end
 * of input.
 *
 * <p>You may implement this, as for a test. Any method that is added later will have a default.
 */
public interface Connection extends AutoCloseable {
  /** Reads one byte, from 0 to 255, or returns -1 at the end of input. */
  int read() throws IOException;

  /**
   * Reads at least one byte into {@code buffer} and returns the count, or -1 at the end of input.
   */
  int read(byte[] buffer) throws IOException;

  /** Reads from one to {@code length} bytes and returns the count, or -1 at the end of input. */
  int read(byte[] buffer, int offset, int length) throws IOException;

  /**
   * Reads exactly {@code count} bytes. Memory is taken as they arrive, but a count that the peer
   * chose still needs a bound.
   *
   * @throws java.io.EOFException if input ends first
   */
  byte[] readExactly(int count) throws IOException;

  /**
   * Reads a line of UTF-8 text and returns it without its LF or CRLF.
   *
   * @param limit the most bytes that the line may have, not counting its ending
   * @return the line, or null if input has ended and nothing is left; as with {@link
   *     java.io.BufferedReader}, the last line needs no ending
   * @throws java.net.ProtocolException if the line is longer than {@code limit}
   */
  @Nullable String readLine(int limit) throws IOException;

  /**
   * Reads a big-endian 32-bit integer.
   *
   * @throws java.io.EOFException if input ends first
   */
  int readInt() throws IOException;

  /** Writes all of {@code bytes}, which the caller may reuse on return. */
  void write(byte[] bytes) throws IOException;

  /** Writes part of {@code bytes}, which the caller may reuse on return. */
  void write(byte[] bytes, int offset, int length) throws IOException;

  /** Writes {@code text} as UTF-8. */
  void write(String text) throws IOException;

  /** Writes a big-endian 32-bit integer. */
  void writeInt(int value) throws IOException;

  /** The input as a stream, which may be mixed with other reads. Closing it does nothing. */
  InputStream inputStream();

  /** The output as a stream. Closing it is {@link #shutdownOutput}. */
  OutputStream outputStream();

  /**
   * Sets how long one read call may wait in all before it throws {@link
   * java.net.SocketTimeoutException}. The connection stays usable. Zero means no limit; the default
   * is the listener's {@link ListenerOptions#readTimeout}.
   */
  void setReadTimeout(Duration timeout);

  /**
   * Sets how long output may make no progress before the connection is reset, which happens up to
   * two seconds later. Zero means no limit; the default is {@link Limits#idleTimeout}.
   */
  void setWriteTimeout(Duration timeout);

  /** The peer's address. */
  SocketAddress remoteAddress();

  /** This end's address. */
  SocketAddress localAddress();

  /** What the TLS handshake established, such as the peer's certificates; empty without TLS. */
  Optional<TlsSession> tls();

  /** Sends what was written and then the end of output, without waiting. Reading goes on. */
  void shutdownOutput();

  /** Sends what was written and then closes, without waiting. The handler is not cancelled. */
  @Override
  void close();
}
