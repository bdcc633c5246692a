package dev.heddle.loadtest.generator;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.groupingBy;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;

/** A load in progress. Its connections stay open until it is closed. */
public final class LoadRun implements AutoCloseable {
  private static final long TIMEOUT_SWEEP_MILLIS = 100;

  private final EventLoopGroup loops;
  private final Tally tally;
  private final CountDownLatch busyClients;
  private final Map<EventLoop, List<Client>> clients;

  @SuppressWarnings("FutureReturnValueIgnored") // The sweeps end with their loops.
  private LoadRun(Load load) {
    boolean epoll = Epoll.isAvailable();
    loops =
        new MultiThreadIoEventLoopGroup(
            load.threads(), epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    Bootstrap bootstrap =
        new Bootstrap()
            .group(loops)
            .channel(epoll ? EpollSocketChannel.class : NioSocketChannel.class)
            .option(
                ChannelOption.CONNECT_TIMEOUT_MILLIS,
                (int) Math.min(load.timeout().toMillis(), Integer.MAX_VALUE));
    busyClients = new CountDownLatch(load.connections());
    long start = System.nanoTime();
    long windowStart = start + load.measureAfter().toNanos();
    tally = new Tally(windowStart, windowStart + load.duration().toNanos());
    clients =
        IntStream.range(0, load.connections())
            .mapToObj(id -> new Client(id, load, start, tally, bootstrap, busyClients::countDown))
            .collect(groupingBy(Client::loop));
    clients.forEach(
        (loop, own) -> {
          own.forEach(Client::start);
          loop.scheduleWithFixedDelay(
              () -> checkTimeouts(own), TIMEOUT_SWEEP_MILLIS, TIMEOUT_SWEEP_MILLIS, MILLISECONDS);
        });
  }

  public static LoadRun start(Load load) {
    return new LoadRun(load);
  }

  /** Runs a load to its end. */
  public static LoadResult complete(Load load) throws InterruptedException {
    try (LoadRun run = start(load)) {
      return run.await();
    }
  }

  private static void checkTimeouts(List<Client> clients) {
    long now = System.nanoTime();
    clients.forEach(client -> client.checkTimeout(now));
  }

  /** Connections that are open and have had a right reply. */
  public int served() {
    return tally.served.intValue();
  }

  /** Connections that have ended, or could not be opened. */
  public long lost() {
    return tally.lost.sum();
  }

  public long replies() {
    return tally.replies.sum();
  }

  public long errors() {
    return tally.errorCount();
  }

  /** Waits at most that long for the window to end and its requests to be settled. */
  public boolean awaitEnd(Duration limit) throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    long untilEnd = tally.windowEnd - System.nanoTime();
    NANOSECONDS.sleep(Math.min(untilEnd, limit.toNanos()));
    return untilEnd <= limit.toNanos()
        && busyClients.await(deadline - System.nanoTime(), NANOSECONDS);
  }

  public LoadResult await() throws InterruptedException {
    NANOSECONDS.sleep(tally.windowEnd - System.nanoTime());
    busyClients.await();
    return stop();
  }

  /** Ends the run now, and leaves open requests uncounted. Call it, or {@link #await}, once. */
  public LoadResult stop() {
    abandonClients();
    return tally.result(System.nanoTime());
  }

  private void abandonClients() {
    clients.forEach(
        (loop, own) -> loop.submit(() -> own.forEach(Client::abandon)).syncUninterruptibly());
  }

  @Override
  public void close() {
    abandonClients();
    loops.shutdownGracefully(0, 10, SECONDS).syncUninterruptibly();
  }
}
