package dev.heddle.server.internal;

import dev.heddle.server.http.internal.Exchange;
import dev.heddle.server.internal.LinkExchange.Answer;
import dev.heddle.server.tls.TlsSession;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/1.1 connection. It serves one exchange at a time, which keeps responses in order and lets
 * one client hold at most one stack, however much it pipelines.
 */
final class Http1Link extends Link {
  /** How long a response waits for an unread chunked body to end, to tell whether to keep alive. */
  private static final long DRAIN_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

  // At shutdown, a request that may be on its way gets this long to arrive.
  private static final long NEXT_REQUEST_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long FIRST_REQUEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

  private static final int NOT_HTTP2 = -1;

  private enum Stage {
    /** Nothing of the final response has been written. */
    UNANSWERED,
    SENDING,
    SENT
  }

  private final Http1Commons commons;
  private final RequestReader reader;
  private final ResponseWriter writer;

  /** Times whichever the link is doing: idling, reading a head, or skipping a body. */
  private final Stopwatch phase = new Stopwatch();

  private @Nullable SocketAddress peer;
  private @Nullable LinkExchange exchange;
  private @Nullable WebSocketPump upgraded;
  private Stage stage = Stage.UNANSWERED;
  private int prefaceSeen = NOT_HTTP2;
  private boolean keepAlive;
  private boolean awaitingContinue;
  private boolean bodyClosed;
  private @Nullable BodyPace upload;
  private @Nullable BodyPace download;

  Http1Link(ServerLoop loop, Http1Commons commons) {
    super(loop, commons.idleTimeoutNanos);
    this.commons = commons;
    this.reader = new RequestReader(this, commons);
    this.writer = new ResponseWriter(this, commons.heads);
  }

  @Override
  void onOpen() {
    TlsSession session = tlsSession();
    if (session == null) {
      prefaceSeen = commons.http2 == null ? NOT_HTTP2 : 0;
    } else if (session.applicationProtocol().equals("h2")) {
      switchToHttp2(0, Unpooled.EMPTY_BUFFER);
    }
  }

  private void switchToHttp2(int seen, ByteBuf unread) {
    reader.discard();
    handOver(null, () -> new Http2Link(loop, commons, seen), unread);
  }

  @Override
  void onInput(ByteBuf bytes) {
    if (prefaceSeen != NOT_HTTP2) {
      if (!Http2Input.continuesPreface(bytes, prefaceSeen, Http2Input.TELLING_BYTES)) {
        prefaceSeen = NOT_HTTP2;
      } else if (prefaceSeen + bytes.readableBytes() < Http2Input.TELLING_BYTES) {
        prefaceSeen += bytes.readableBytes();
      } else {
        switchToHttp2(prefaceSeen, bytes);
        return;
      }
    }
    reader.add(bytes);
    if (upgraded != null) {
      upgraded.onInput();
    }
  }

  @Override
  void afterInput() {
    reader.keepInput();
  }

  @Override
  boolean hasBacklog() {
    return reader.hasBacklog();
  }

  @Override
  void advance() {
    if (upgraded == null && exchange != null && carryOn(exchange)) {
      exchange = null;
      phase.reset();
    }
    if (upgraded != null) {
      upgraded.advance();
      return;
    }
    // Responses that the peer has not taken hold back its next request.
    if (exchange == null && isOpen() && !isCongested()) {
      beginExchange();
    }
    if (isOpen()) {
      setReading(reader.wantsInput());
    }
  }

  private void beginExchange() {
    boolean wasInHead = reader.isInHead();
    RequestHead head;
    try {
      head = reader.readHead();
    } catch (Refusal refusal) {
      refuse(refusal, false);
      return;
    }
    if (head == null) {
      if (inputEnded() && reader.isInHead()) {
        refuse(new Refusal(400, "The request ended before its headers did"), false);
      } else if (inputEnded()) {
        finish(false);
      } else if (reader.isInHead() && !wasInHead) {
        phase.reset();
      }
      return;
    }
    if (peer == null) {
      peer = ProxyHeader.remoteAddress(channel());
    }
    LinkExchange next =
        new LinkExchange(this, head, commons.route(head.method(), head.target()), peer);
    if (next.inbox != null) {
      reader.readBody(next.inbox, true);
      Refusal malformed = reader.malformed();
      if (malformed != null) {
        refuse(malformed, head.isHead());
        return;
      }
    }
    stage = Stage.UNANSWERED;
    keepAlive = head.keepAlive();
    awaitingContinue = head.expectsContinue();
    bodyClosed = false;
    upload = null;
    download = null;
    loop.countRequest();
    next.launch();
    exchange = next;
  }

  /** Moves an exchange on, and returns whether the connection is ready for the next one. */
  private boolean carryOn(LinkExchange current) {
    // In this order, since the handler may be running: what it did before each is visible after.
    boolean ended = current.hasEnded();
    boolean stopped = ended || current.isAborted();
    boolean answered = current.isAnswered();
    Answer answer = current.answer();
    answered |= answer != null && answer.body() != null;

    WebSocketWire webSocket = current.webSocket();
    if (webSocket != null && answer != null) {
      writer.writeUpgrade(answer);
      upgraded = new WebSocketPump(this, reader, webSocket);
      return false;
    }
    if (current.inbox != null) {
      feedBody(current, current.inbox, answered || stopped);
    }
    if (stage == Stage.UNANSWERED && !beginResponse(current, answer, answered, stopped)) {
      return false;
    }
    if (stage == Stage.SENDING && answer != null) {
      continueResponse(current, answer, answered, stopped);
    }
    if (stage != Stage.SENT || !isOpen()) {
      return false;
    }
    if (!keepAlive || !reader.canReachNextRequest()) {
      // A client that asked to close has nothing more on its way.
      finish(current.head.keepAlive() || reader.hasUnreadInput());
      return false;
    }
    return ended && !reader.isBodyArriving();
  }

  private void feedBody(LinkExchange current, Inbox inbox, boolean unwanted) {
    if (awaitingContinue && current.bodyWanted() && stage == Stage.UNANSWERED) {
      awaitingContinue = false;
      writer.writeContinue();
    }
    if (unwanted && !bodyClosed) {
      bodyClosed = true;
      current.closeBody();
      phase.reset();
    }
    reader.readBody(inbox, !unwanted);
  }

  /** Writes the head if its time has come, and returns whether it did. */
  private boolean beginResponse(
      LinkExchange current, @Nullable Answer answer, boolean answered, boolean stopped) {
    Refusal malformed = reader.malformed();
    if (malformed != null
        && (stopped || answer != null)
        && (answer == null || answer.status() < 400)) {
      current.abandon(malformed.explanation());
      refuse(malformed, current.head.isHead());
      return false;
    }
    if (answer == null) {
      if (stopped) {
        refuse(new Refusal(500, "Internal Server Error"), current.head.isHead());
      }
      return false;
    }
    if (awaitingContinue) {
      // A stream that begins by reading the body still owes a 100 Continue, which must come first.
      if (!answered && !stopped && !current.streamWritten()) {
        return false;
      }
      if (current.bodyWanted()) {
        writer.writeContinue();
      } else {
        keepAlive = false; // Whether the body will still come, only the client knows.
      }
      awaitingContinue = false;
    }
    if (answered || !reader.isBodyArriving()) {
      keepAlive &= reader.canReachNextRequest();
    }
    if (answered && keepAlive && isSkippingChunks(current)) {
      return false;
    }
    keepAlive = writer.writeHead(current.head, answer, keepAlive && !loop.links().isRetiring());
    stage = Stage.SENDING;
    return true;
  }

  private boolean isSkippingChunks(LinkExchange current) {
    return reader.isBodyArriving() && current.head.bodyLength() == Exchange.UNKNOWN_LENGTH;
  }

  private void continueResponse(
      LinkExchange current, Answer answer, boolean answered, boolean stopped) {
    byte[] body = answer.body();
    Outbox stream = answer.stream();
    if (body != null) {
      if (writer.writeWhole(body)) {
        stage = Stage.SENT;
      }
    } else if (stream != null && stream.isCut()) {
      reset("A write stopped halfway, so the connection was reset");
    } else if (stream != null && writer.writeStreamed(stream)) {
      if (answered) {
        writer.writeEndOfStream();
        stage = Stage.SENT;
      } else if (stopped) {
        current.abort();
        if (writer.looksWholeIfClosed(answer)) {
          finishWithReset("The response was aborted");
        } else {
          finish(true);
        }
      }
    }
  }

  private void refuse(Refusal refusal, boolean toHeadRequest) {
    reader.discard();
    writer.writeRefusal(refusal, toHeadRequest);
    finish(true);
  }

  @Override
  void onSweep(long now) {
    if (upgraded != null) {
      upgraded.onSweep(now);
    } else if (exchange != null) {
      sweepExchange(exchange, now);
    } else if (hasUnsentOutput()) {
      phase.reset(); // The write timeout covers this.
    } else if (reader.isInHead()) {
      if (phase.read(now) >= commons.headerTimeoutNanos) {
        refuse(new Refusal(408, "The request headers took too long to arrive"), false);
      }
    } else if (phase.read(now) >= idleLimitNanos()) {
      close("The connection was idle");
    }
  }

  private long idleLimitNanos() {
    if (!loop.links().isDraining()) {
      return commons.idleTimeoutNanos;
    }
    return peer == null ? FIRST_REQUEST_WAIT_NANOS : NEXT_REQUEST_WAIT_NANOS;
  }

  private void sweepExchange(LinkExchange current, long now) {
    if (bodyClosed && reader.isBodyArriving()) {
      boolean impatient = stage == Stage.UNANSWERED || loop.links().isDraining();
      if (keepAlive
          && phase.read(now) >= (impatient ? DRAIN_WAIT_NANOS : commons.headerTimeoutNanos)) {
        keepAlive = false;
        signal();
      }
    } else if (current.inbox != null && reader.isBodyArriving()) {
      if (upload == null) {
        upload = new BodyPace(commons.limits);
      }
      upload.sample(now, current.inbox.hasWaitingReader(), reader.bodyBytesReceived());
      if (upload.isBelowMinimumRate() || upload.isStalled()) {
        close("The client sent the request body too slowly");
        return;
      }
    }
    Outbox stream = current.stream();
    if (stream != null && stage == Stage.SENDING) {
      if (download == null) {
        download = new BodyPace(commons.limits);
      }
      download.sample(now, stream.hasWaitingWriter() || writer.isSendingFile(), writer.written());
      if (download.isBelowMinimumRate()) {
        reset("The client took the response too slowly");
      }
    }
  }

  @Override
  void onClosed(String reason) {
    reader.discard();
    if (upgraded != null) {
      upgraded.onClosed();
    }
    if (exchange != null) {
      exchange.abandon(reason);
    }
  }

  @Override
  boolean hasHandler() {
    return exchange != null && !exchange.hasEnded();
  }
}
