package dev.heddle.loadtest.servers;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.handler.codec.DateFormatter;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.Date;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** Runs a raw Netty server as a child process, on one epoll loop. */
final class NettyHost {
  private NettyHost() {}

  /** Prints the ready line, and exits the JVM when standard input ends. */
  @SuppressWarnings("FutureReturnValueIgnored") // The timer runs for as long as the process.
  static void serve(Runnable everySecond, Consumer<ChannelPipeline> handlers) throws IOException {
    EventLoopGroup loop =
        new SingleThreadIoEventLoop(
            null, new DefaultThreadFactory("loop"), EpollIoHandler.newFactory()) {
          // A pool's threads spin on Netty's own queue while one that is growing it is preempted.
          @Override
          protected Queue<Runnable> newTaskQueue(int maxPendingTasks) {
            return new ConcurrentLinkedQueue<>();
          }
        };
    loop.scheduleAtFixedRate(everySecond, 1, 1, SECONDS);
    Channel listener =
        new ServerBootstrap()
            .group(loop)
            .channel(EpollServerSocketChannel.class)
            .childOption(ChannelOption.TCP_NODELAY, true)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    handlers.accept(channel.pipeline());
                  }
                })
            .bind(InetAddress.getLoopbackAddress(), 0)
            .syncUninterruptibly()
            .channel();
    System.out.println("ready http=" + ((InetSocketAddress) listener.localAddress()).getPort());
    // Standard input ends when the parent does, however it goes.
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }

  /** The value of a Date header, now. */
  static AsciiString date() {
    return new AsciiString(DateFormatter.format(Date.from(Instant.now())));
  }
}
