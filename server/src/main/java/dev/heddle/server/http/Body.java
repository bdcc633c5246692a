package dev.heddle.server.http;

import dev.heddle.server.http.internal.BodyLimits;
import dev.heddle.server.http.internal.Exchange;
import dev.heddle.server.http.internal.HeaderSyntax;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A request's body, for one task at a time. Reads park until the client has sent more.
 *
 * <p>{@link #stream} and {@link #multipart} have no limit, and can be used once. The other methods
 * read the body whole and keep it, so they can be repeated and followed by any other. They throw an
 * {@link HttpException}: 413 if the body is over the server's limit, and 503 if all the bodies
 * being read whole are.
 */
public final class Body {
  private static final String FORM_FIELD = "form field";

  private final Exchange exchange;
  private final WholeReader wholeReader;
  private @Nullable InputStream stream;
  private byte @Nullable [] whole;

  Body(Exchange exchange, BodyLimits limits) {
    this.exchange = exchange;
    this.wholeReader = new WholeReader(limits);
  }

  /** Returns the length that the client declared, which a chunked body does not have. */
  public OptionalLong length() {
    long length = exchange.bodyLength();
    return length < 0 ? OptionalLong.empty() : OptionalLong.of(length);
  }

  /** Returns the body as a stream, which throws rather than end early. It needs no closing. */
  public InputStream stream() {
    if (whole != null) {
      return new ByteArrayInputStream(whole);
    }
    if (stream == null) {
      stream = new ExchangeStream(exchange);
    }
    return stream;
  }

  /** Returns the whole body. Each call returns the same array. */
  public byte[] bytes() throws IOException {
    if (whole == null) {
      if (stream != null) {
        throw new IllegalStateException(
            "The body cannot be read whole after stream(), multipart() or a failed read");
      }
      whole = wholeReader.readAll(stream(), exchange.bodyLength());
    }
    return whole;
  }

  /** Returns the whole body as text, in the charset of its Content-Type or else UTF-8. */
  public String text() throws IOException {
    Charset charset = charsetOf(contentType());
    return new String(bytes(), charset);
  }

  /**
   * Reads the whole body as JSON with {@link JsonCodec#standard}. Invalid JSON, or {@code null}, is
   * a 400.
   */
  public <T> T json(Class<T> type) throws IOException {
    return json(type, JsonCodec.standard());
  }

  /** Reads the whole body as JSON with the given codec. */
  @SuppressWarnings("unchecked") // Class.cast would refuse the Integer that is read for int.class.
  public <T> T json(Class<T> type, JsonCodec codec) throws IOException {
    return (T) codec.read(bytes(), type);
  }

  /** Like {@link #json(Class)}, for a generic type. */
  public <T> T json(JsonType<T> type) throws IOException {
    return json(type, JsonCodec.standard());
  }

  /** Like {@link #json(Class, JsonCodec)}, for a generic type. */
  public <T> T json(JsonType<T> type, JsonCodec codec) throws IOException {
    return type.cast(codec.read(bytes(), type.type()));
  }

  /**
   * Reads the whole body as a form, URL-encoded or multipart, leaving out any files. A body of
   * another type is a 415.
   */
  public Parameters form() throws IOException {
    String type = HeaderSyntax.withoutParameters(contentType());
    if (type.equals("multipart/form-data")) {
      return multipartFields();
    }
    if (!type.equals("application/x-www-form-urlencoded") && exchange.bodyLength() != 0) {
      throw new HttpException(
          415, "Send a form as application/x-www-form-urlencoded or multipart/form-data");
    }
    Charset charset = charsetOf(contentType());
    return Parameters.decode(FORM_FIELD, bytes(), charset);
  }

  private Parameters multipartFields() throws IOException {
    Multipart parts = new Multipart(new ByteArrayInputStream(bytes()), boundary(), wholeReader);
    Map<String, List<String>> fields = new LinkedHashMap<>();
    int count = 0;
    for (Part part = parts.next(); part != null; part = parts.next()) {
      Parameters.checkCount(FORM_FIELD, ++count);
      if (part.filename().isEmpty()) {
        String value = new String(part.stream().readAllBytes(), part.charset());
        fields.computeIfAbsent(part.name(), name -> new ArrayList<>()).add(value);
      }
    }
    return new Parameters(FORM_FIELD, fields);
  }

  /** Starts to read a {@code multipart/form-data} upload. A body of another type is a 415. */
  public Multipart multipart() {
    String boundary = boundary();
    return new Multipart(stream(), boundary, wholeReader);
  }

  private String boundary() {
    if (!HeaderSyntax.withoutParameters(contentType()).equals("multipart/form-data")) {
      throw new HttpException(415, "Send an upload as multipart/form-data");
    }
    return Objects.requireNonNullElse(HeaderSyntax.parameter(contentType(), "boundary"), "");
  }

  private String contentType() {
    return exchange.headers().get(HttpHeaderNames.CONTENT_TYPE, "");
  }

  static Charset charsetOf(String contentType) {
    String name = HeaderSyntax.parameter(contentType, "charset");
    try {
      return name == null ? StandardCharsets.UTF_8 : Charset.forName(name);
    } catch (IllegalArgumentException e) {
      throw new HttpException(415, "The charset of the body is unknown; use UTF-8", e);
    }
  }

  void release() {
    wholeReader.release();
  }

  private static final class ExchangeStream extends InputStream {
    private final Exchange exchange;
    private final byte[] single = new byte[1];

    ExchangeStream(Exchange exchange) {
      this.exchange = exchange;
    }

    @Override
    public int read() throws IOException {
      return read(single, 0, 1) < 0 ? -1 : single[0] & 0xff;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      Objects.checkFromIndexSize(offset, length, buffer.length);
      return length == 0 ? 0 : exchange.read(buffer, offset, length);
    }
  }
}
