package dev.heddle.loadtest.generator;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An HTTP/1.1 server, which is sent one request again and again. */
public final class HttpTarget extends Target {
  private final HttpMethod method;
  private final String pathAndQuery;
  private final HttpHeaders headers = new DefaultHttpHeaders();
  private final ByteBuf body;
  private final int expectedStatus;
  private final @Nullable ByteBuf expectedBody;

  /** A target that accepts any body if {@code expectedBody} is null. */
  public HttpTarget(
      String method,
      URI url,
      List<Map.Entry<String, String>> headers,
      byte[] body,
      int expectedStatus,
      byte @Nullable [] expectedBody) {
    super(addressOf(url));
    URI ascii = URI.create(url.toASCIIString());
    this.method = HttpMethod.valueOf(method);
    this.pathAndQuery =
        (ascii.getRawPath().isEmpty() ? "/" : ascii.getRawPath())
            + (ascii.getRawQuery() == null ? "" : "?" + ascii.getRawQuery());
    this.body = Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(body));
    this.expectedStatus = expectedStatus;
    this.expectedBody = expectedBody == null ? null : Unpooled.wrappedBuffer(expectedBody);
    headers.forEach(header -> this.headers.add(header.getKey(), header.getValue()));
    if (!this.headers.contains(HttpHeaderNames.HOST)) {
      this.headers.set(HttpHeaderNames.HOST, url.getRawAuthority());
    }
    if (body.length > 0 || !List.of("GET", "HEAD").contains(method)) {
      this.headers.setInt(HttpHeaderNames.CONTENT_LENGTH, body.length);
    }
  }

  /** A GET that must be answered with 200, and with that body if one is given. */
  public static HttpTarget get(URI url, @Nullable String expectedBody) {
    byte[] expected = expectedBody == null ? null : expectedBody.getBytes(UTF_8);
    return new HttpTarget("GET", url, List.of(), new byte[0], 200, expected);
  }

  private static InetSocketAddress addressOf(URI url) {
    if (!"http".equalsIgnoreCase(url.getScheme()) || url.getHost() == null) {
      throw new IllegalArgumentException(
          url + " is not of the form http://host:port/path (the generator does not speak TLS)");
    }
    if (url.getUserInfo() != null) {
      throw new IllegalArgumentException(
          "give credentials in an Authorization header, not the URL");
    }
    return new InetSocketAddress(url.getHost(), url.getPort() < 0 ? 80 : url.getPort());
  }

  @Override
  Dialogue newDialogue(int client) {
    return new HttpDialogue();
  }

  private final class HttpDialogue implements Dialogue {
    private @Nullable String error;
    private boolean interim;
    private boolean keepAlive;
    private int matched;

    @Override
    public void addCodecs(ChannelPipeline pipeline) {
      pipeline.addLast(new HttpClientCodec());
    }

    @Override
    public Object nextRequest() {
      return new DefaultFullHttpRequest(
          HttpVersion.HTTP_1_1,
          method,
          pathAndQuery,
          body.duplicate(),
          headers,
          EmptyHttpHeaders.INSTANCE);
    }

    @Override
    public @Nullable Outcome read(Object part) {
      if (!(part instanceof HttpObject decoded)) {
        return Outcome.broken(Errors.MALFORMED_REPLY);
      }
      if (decoded.decoderResult().isFailure()) {
        boolean cut = decoded.decoderResult().cause() instanceof PrematureChannelClosureException;
        return Outcome.broken(cut ? Errors.CLOSED : Errors.MALFORMED_REPLY);
      }
      if (part instanceof HttpResponse head) {
        readHead(head);
      }
      if (part instanceof HttpContent content) {
        compare(content.content());
      }
      if (!(part instanceof LastHttpContent) || interim) {
        return null;
      }
      if (error == null && expectedBody != null && matched != expectedBody.readableBytes()) {
        error = Errors.WRONG_REPLY;
      }
      return error == null && keepAlive ? Outcome.GOOD : new Outcome(error, keepAlive);
    }

    private void readHead(HttpResponse head) {
      int status = head.status().code();
      interim = head.status().codeClass() == HttpStatusClass.INFORMATIONAL;
      keepAlive = HttpUtil.isKeepAlive(head);
      error = status == expectedStatus ? null : Errors.status(status);
      matched = 0;
    }

    private void compare(ByteBuf bytes) {
      if (error != null || expectedBody == null) {
        return;
      }
      int length = bytes.readableBytes();
      if (ByteBufUtil.equals(bytes, bytes.readerIndex(), expectedBody, matched, length)) {
        matched += length;
      } else {
        error = Errors.WRONG_REPLY;
      }
    }

    @Override
    public boolean mayCloseWhenIdle() {
      return true;
    }
  }
}
