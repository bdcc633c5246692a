package dev.heddle.loadtest.generator;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The clients of one event loop, and the timers that they share. */
@SuppressWarnings("FutureReturnValueIgnored") // The timers end with their loop.
final class Lane {
  private static final long TIMEOUT_SWEEP_MILLIS = 250;

  private final EventLoop loop;
  private final List<Client> clients;

  Lane(
      EventLoop loop,
      Bootstrap template,
      IntFunction<Dialogue> dialogues,
      IntStream ids,
      Window window,
      Tally tally) {
    Bootstrap bootstrap =
        template.clone(loop).option(ChannelOption.RECVBUF_ALLOCATOR, new SharedReceiveBuffer());
    this.loop = loop;
    this.clients = ids.mapToObj(id -> new Client(id, bootstrap, dialogues, window, tally)).toList();
    loop.scheduleWithFixedDelay(
        this::checkTimeouts, TIMEOUT_SWEEP_MILLIS, TIMEOUT_SWEEP_MILLIS, MILLISECONDS);
  }

  void begin(Window window) {
    loop.execute(
        () -> {
          clients.forEach(client -> client.begin(window));
          if (window.interval > 0) {
            new Pacer(window).run();
          }
        });
  }

  void abandon() {
    loop.submit(() -> clients.forEach(Client::abandon)).syncUninterruptibly();
  }

  private void checkTimeouts() {
    long now = System.nanoTime();
    clients.forEach(client -> client.checkTimeout(now));
  }

  /** At a fixed rate the clients fall due in turn, so one timer and a cursor serve them all. */
  private final class Pacer implements Runnable {
    private final Window window;
    private int next;
    private long lapOffset;

    Pacer(Window window) {
      this.window = window;
    }

    @Override
    public void run() {
      long now = System.nanoTime();
      for (long slot = slot(); slot - window.end < 0; slot = slot()) {
        if (slot - now > 0) {
          loop.schedule(this, slot - System.nanoTime(), NANOSECONDS);
          return;
        }
        clients.get(next).sendIfDue(now);
        if (++next == clients.size()) {
          next = 0;
          lapOffset += window.interval;
        }
      }
    }

    private long slot() {
      return window.slot(clients.get(next).id) + lapOffset;
    }
  }
}
