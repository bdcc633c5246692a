package dev.heddle.server.internal;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import java.util.function.Supplier;

/** A listening socket, which deals its connections out to the loops in turn. */
final class Listener extends ChannelInboundHandlerAdapter {
  /** The kernel lowers this to its own maximum, {@code net.core.somaxconn}. */
  private static final int BACKLOG = 65_535;

  private final ListenerContext context;
  private final Transport transport;
  private final ConnectionGate gate;
  private final List<ServerLoop> loops;
  private final List<Supplier<Link>> linksByLoop;
  private final Channel channel;
  private final LogThrottle proxyWarnings = new LogThrottle();
  private int nextLoop;

  Listener(
      ListenerContext context, Transport transport, ConnectionGate gate, List<ServerLoop> loops) {
    this.context = context;
    this.transport = transport;
    this.gate = gate;
    this.loops = loops;
    Protocol.LinkFactory links =
        TlsAcceptor.secure(context.plan(), context.plan().protocol().prepare(context));
    this.linksByLoop = loops.stream().map(links::on).toList();
    this.channel =
        context.plan().options().address() instanceof UnixDomainSocketAddress
            ? transport.newUnixServerChannel()
            : transport.newServerChannel();
    channel.config().setAutoRead(false);
    channel.config().setOption(ChannelOption.SO_BACKLOG, BACKLOG);
    DefaultMaxMessagesRecvByteBufAllocator batches = channel.config().getRecvByteBufAllocator();
    // Or epoll takes a descriptor for a short read, and accepts one connection for each poll.
    batches.respectMaybeMoreData(false);
    batches.maxMessagesPerRead(transport.acceptBatch(gate.limit()));
    gate.loop().register(channel).syncUninterruptibly();
  }

  /** Binds the socket. Connections wait in its backlog until {@link #accept}. */
  SocketAddress bind() {
    SocketAddress address = context.plan().options().address();
    if (address instanceof UnixDomainSocketAddress unix) {
      try {
        SocketFile.makeWay(unix);
      } catch (IOException e) {
        throw cannotBind(address, e);
      }
    }
    ChannelFuture bound = channel.bind(transport.bindable(address)).awaitUninterruptibly();
    if (!bound.isSuccess()) {
      throw cannotBind(address, bound.cause());
    }
    return Transport.standard(channel.localAddress());
  }

  private UncheckedIOException cannotBind(SocketAddress address, Throwable cause) {
    String advice =
        address instanceof UnixDomainSocketAddress
            ? "Choose a free path in a folder that exists and that this user may write to"
            : "Choose another port or host, or port 0 for a free port";
    return new UncheckedIOException(
        "Listener %s cannot bind to %s: %s. %s"
            .formatted(context.plan().name(), address, cause.getMessage(), advice),
        cause instanceof IOException failure ? failure : new IOException(cause));
  }

  /** On the gate's loop: starts accepting. */
  void accept() {
    gate.watch(channel);
    channel.pipeline().addLast(this);
    channel.config().setAutoRead(true);
  }

  void close() {
    channel.close().awaitUninterruptibly();
  }

  long refusals() {
    return context.admission().refusals();
  }

  @Override
  public void channelRead(ChannelHandlerContext ignored, Object message) {
    Channel socket = (Channel) message;
    ServerLoop loop = loops.get(nextLoop);
    Supplier<Link> links = linksByLoop.get(nextLoop);
    nextLoop = (nextLoop + 1) % loops.size();
    ChannelFutureListener onClose = gate.enter();
    loop.execute(
        () -> {
          socket.closeFuture().addListener(onClose);
          ProxyHeader.expect(
              socket,
              context.plan(),
              proxyWarnings,
              loop,
              () -> socket.pipeline().addLast(links.get()));
          loop.register(socket).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        });
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
    gate.acceptFailed(cause);
  }
}
