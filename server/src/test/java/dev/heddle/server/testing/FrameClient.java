package dev.heddle.server.testing;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http2.DefaultHttp2FrameReader;
import io.netty.handler.codec.http2.DefaultHttp2FrameWriter;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2HeadersDecoder;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersEncoder;
import io.netty.handler.codec.http2.Http2Settings;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * An HTTP/2 client on Netty's frame codec that does only what the test says. It tells what it
 * receives in words, such as {@code 1 HEADERS 200}, {@code 1 DATA hello END} or {@code 3 RST
 * CANCEL}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // An embedded channel writes at once.
public final class FrameClient {
  public static final String PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

  private final RawClient socket;
  private final EmbeddedChannel channel = new EmbeddedChannel(new ChannelInboundHandlerAdapter());
  private final ChannelHandlerContext context = channel.pipeline().firstContext();
  private final DefaultHttp2FrameWriter writer =
      new DefaultHttp2FrameWriter(Http2HeadersEncoder.NEVER_SENSITIVE, true);
  private final DefaultHttp2FrameReader reader =
      new DefaultHttp2FrameReader(new DefaultHttp2HeadersDecoder(true, true, 1 << 20));
  private final Queue<String> events = new ArrayDeque<>();
  private final Map<Integer, Integer> granted = new HashMap<>();
  private Http2Headers lastHeaders;
  private long received;

  public FrameClient(RawClient socket) throws IOException {
    this(socket, PREFACE);
  }

  /** For a socket that has sent all of the preface but {@code rest}. */
  public FrameClient(RawClient socket, String rest) throws IOException {
    this.socket = socket.send(rest);
    writer.writeSettings(context, new Http2Settings(), context.newPromise());
    flush();
  }

  public FrameClient initialWindow(int bytes) throws IOException {
    writer.writeSettings(
        context, new Http2Settings().initialWindowSize(bytes), context.newPromise());
    return flush();
  }

  public FrameClient get(int stream, String path, String... headers) throws IOException {
    return headers(stream, request("GET", path, headers), true);
  }

  public FrameClient post(int stream, String path, String... headers) throws IOException {
    return headers(stream, request("POST", path, headers), false);
  }

  public static Http2Headers request(String method, String path, String... headers) {
    Http2Headers head =
        new DefaultHttp2Headers(false).method(method).scheme("http").authority("test").path(path);
    for (int i = 0; i < headers.length; i += 2) {
      head.add(headers[i], headers[i + 1]);
    }
    return head;
  }

  public FrameClient headers(int stream, Http2Headers headers, boolean last) throws IOException {
    writer.writeHeaders(context, stream, headers, 0, last, context.newPromise());
    return flush();
  }

  public FrameClient data(int stream, String text, boolean last) throws IOException {
    ByteBuf bytes = Unpooled.wrappedBuffer(text.getBytes(US_ASCII));
    writer.writeData(context, stream, bytes, 0, last, context.newPromise());
    return flush();
  }

  public FrameClient reset(int stream) throws IOException {
    writer.writeRstStream(context, stream, Http2Error.CANCEL.code(), context.newPromise());
    return flush();
  }

  public FrameClient grant(int stream, int bytes) throws IOException {
    writer.writeWindowUpdate(context, stream, bytes, context.newPromise());
    return flush();
  }

  /** Returns once the server has dealt with everything before, and answered what it could. */
  public FrameClient sync() throws IOException {
    for (int i = 0; i < 2; i++) {
      writer.writePing(context, false, 0, context.newPromise());
      flush();
      while (!events.remove("PONG")) {
        if (!readFrame()) {
          throw new IOException("Closed after " + events);
        }
      }
    }
    return this;
  }

  /** The next event, or {@code CLOSED}. Settings, pings and window updates are none. */
  public String next() throws IOException {
    while (events.isEmpty()) {
      if (!readFrame()) {
        return "CLOSED";
      }
    }
    return events.remove();
  }

  /** Skips to the next event that ends a stream or the connection. */
  public String outcome() throws IOException {
    String event = next();
    return event.matches("(?s).* END|\\d+ RST .*|GOAWAY .*|CLOSED") ? event : outcome();
  }

  /** The window that the server has given back to a stream so far. */
  public int granted(int stream) {
    return granted.getOrDefault(stream, 0);
  }

  /** The bytes of all DATA frames so far. */
  public long received() {
    return received;
  }

  public Http2Headers lastHeaders() {
    return lastHeaders;
  }

  private FrameClient flush() throws IOException {
    ByteBuf all = Unpooled.buffer();
    channel.flush();
    for (ByteBuf piece; (piece = channel.readOutbound()) != null; piece.release()) {
      all.writeBytes(piece);
    }
    socket.send(ByteBufUtil.getBytes(all));
    return this;
  }

  private boolean readFrame() throws IOException {
    byte[] head = socket.input().readNBytes(9);
    if (head.length == 0) {
      return false;
    }
    byte[] payload = socket.read(Unpooled.wrappedBuffer(head).getUnsignedMedium(0));
    try {
      reader.readFrame(context, Unpooled.copiedBuffer(head, payload), new Narrator());
    } catch (Http2Exception e) {
      throw new AssertionError("The server sent a bad frame", e);
    }
    flush();
    return true;
  }

  private final class Narrator extends Http2FrameAdapter {
    @Override
    public void onHeadersRead(
        ChannelHandlerContext ignored,
        int stream,
        Http2Headers headers,
        int padding,
        boolean last) {
      lastHeaders = headers;
      events.add(stream + " HEADERS " + headers.status() + (last ? " END" : ""));
    }

    @Override
    public int onDataRead(
        ChannelHandlerContext ignored, int stream, ByteBuf data, int padding, boolean last) {
      received += data.readableBytes();
      events.add(stream + " DATA " + data.toString(US_ASCII) + (last ? " END" : ""));
      return 0;
    }

    @Override
    public void onRstStreamRead(ChannelHandlerContext ignored, int stream, long error) {
      events.add(stream + " RST " + Http2Error.valueOf(error));
    }

    @Override
    public void onGoAwayRead(ChannelHandlerContext ignored, int last, long error, ByteBuf debug) {
      events.add("GOAWAY " + last + " " + Http2Error.valueOf(error));
    }

    @Override
    public void onWindowUpdateRead(ChannelHandlerContext ignored, int stream, int bytes) {
      granted.merge(stream, bytes, Integer::sum);
    }

    @Override
    public void onPingRead(ChannelHandlerContext ignored, long data) {
      writer.writePing(context, true, data, context.newPromise());
    }

    @Override
    public void onPingAckRead(ChannelHandlerContext ignored, long data) {
      events.add("PONG");
    }
  }
}
