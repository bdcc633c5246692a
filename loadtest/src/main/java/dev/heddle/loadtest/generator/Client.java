package dev.heddle.loadtest.generator;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.heddle.loadtest.generator.Dialogue.Outcome;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * One simulated client, confined to one event loop: it connects, and sends a request whenever one
 * is due and the last is answered.
 *
 * <p>At a fixed rate, the due times are a timetable that no reply can move, and latency counts from
 * them. A server that stalls is so charged for each request that it held up, not just for one.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Failures arrive as channel events.
final class Client {
  private static final long RECONNECT_PAUSE = MILLISECONDS.toNanos(100);

  private final int id;
  private final Load load;
  private final Tally tally;
  private final EventLoop loop;
  private final Bootstrap bootstrap;
  private final Runnable onDone;
  private final long interval;
  private final long opensAt;

  private @Nullable Connection connection;
  private long due;
  private long firstConnectAt;
  private boolean everAnswered;
  private boolean done;

  Client(int id, Load load, long start, Tally tally, Bootstrap bootstrap, Runnable onDone) {
    this.id = id;
    this.load = load;
    this.tally = tally;
    this.loop = bootstrap.config().group().next();
    this.bootstrap = bootstrap;
    this.onDone = onDone;
    this.opensAt = start + (long) ((double) load.ramp().toNanos() * id / load.connections());
    if (load.rate() == 0) {
      interval = 0;
      due = opensAt;
    } else {
      interval = (long) (load.connections() * 1e9 / load.rate());
      long slot = start + (long) (id * 1e9 / load.rate());
      due = opensAt + Math.floorMod(slot - opensAt, interval);
    }
  }

  EventLoop loop() {
    return loop;
  }

  void start() {
    loop.schedule(
        () -> {
          firstConnectAt = System.nanoTime();
          connect();
        },
        opensAt - System.nanoTime(),
        NANOSECONDS);
  }

  void checkTimeout(long now) {
    Connection current = connection;
    if (current != null && current.awaiting && now - current.sentAt > load.timeout().toNanos()) {
      tally.waited(due, now);
      current.conclude(Outcome.broken(Errors.TIMEOUT));
    }
  }

  /** Leaves the connection without counting what becomes of it. */
  void abandon() {
    connection = null;
    finish();
  }

  private void connect() {
    if (done) {
      return;
    }
    Connection opening = new Connection(load.target().newDialogue(id));
    connection = opening;
    ChannelFuture attempt =
        bootstrap
            .clone(loop)
            .handler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    opening.dialogue.addCodecs(channel.pipeline());
                    channel.pipeline().addLast(opening);
                  }
                })
            .connect(load.target().address());
    // A socket that could not even be made reports on another thread.
    attempt.addListener(unused -> loop.execute(() -> opening.connected(attempt)));
  }

  /** Whether nothing is left to send. What is overdue at the end is counted, not sent. */
  private boolean finishIfOver(long now) {
    if (now - tally.windowEnd >= 0 && interval > 0 && !done) {
      for (; due - tally.windowEnd < 0; due += interval) {
        tally.neverSent(due, now);
      }
    }
    if (now - tally.windowEnd >= 0 || due - tally.windowEnd >= 0) {
      finish();
    }
    return done;
  }

  private void finish() {
    if (!done) {
      done = true;
      onDone.run();
    }
  }

  /** Ignores every event once it is no longer the client's current connection. */
  private final class Connection extends SimpleChannelInboundHandler<Object> {
    private final Dialogue dialogue;
    private @Nullable Channel channel;
    private boolean awaiting;
    private boolean answered;
    private long sentAt;

    Connection(Dialogue dialogue) {
      this.dialogue = dialogue;
    }

    void connected(ChannelFuture attempt) {
      if (attempt.isSuccess()) {
        sendWhenDue();
      } else {
        conclude(Outcome.broken(Errors.CONNECT));
      }
    }

    private void sendWhenDue() {
      long now = System.nanoTime();
      if (connection != this || finishIfOver(now)) {
        return;
      }
      if (due - now > 0) {
        loop.schedule(this::send, due - now, NANOSECONDS);
      } else {
        send();
      }
    }

    private void send() {
      if (connection == this && channel != null) {
        awaiting = true;
        sentAt = System.nanoTime();
        if (interval == 0) {
          due = sentAt;
        }
        channel.writeAndFlush(dialogue.nextRequest(), channel.voidPromise());
      }
    }

    void conclude(Outcome outcome) {
      if (connection != this) {
        return;
      }
      long now = System.nanoTime();
      if (outcome.error() != null) {
        tally.failed(outcome.error());
      } else if (awaiting) {
        countReply(now);
      }
      if (awaiting) {
        awaiting = false;
        due = interval > 0 ? due + interval : now + load.pause().toNanos();
      }
      if (outcome.reusable()) {
        sendWhenDue();
      } else {
        replace(now, outcome.error() == null ? 0 : RECONNECT_PAUSE);
      }
    }

    private void countReply(long now) {
      tally.replied(due, now);
      if (!answered) {
        answered = true;
        tally.served.increment();
      }
      if (!everAnswered) {
        everAnswered = true;
        tally.firstReplyTook(now - firstConnectAt);
      }
    }

    private void replace(long now, long pause) {
      connection = null;
      tally.lost.increment();
      if (answered) {
        tally.served.decrement();
      }
      if (channel != null) {
        channel.close();
      }
      if (!load.reconnect()) {
        finish();
      } else if (!finishIfOver(now)) {
        loop.schedule(Client.this::connect, pause, NANOSECONDS);
      }
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
      channel = context.channel();
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, Object part) {
      Outcome outcome = awaiting ? dialogue.read(part) : Outcome.broken(Errors.WRONG_REPLY);
      if (outcome != null) {
        conclude(outcome);
      }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      boolean allowed = !awaiting && answered && dialogue.mayCloseWhenIdle();
      conclude(new Outcome(allowed ? null : Errors.CLOSED, false));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      conclude(
          Outcome.broken(cause instanceof IOException ? Errors.RESET : Errors.MALFORMED_REPLY));
    }
  }
}
