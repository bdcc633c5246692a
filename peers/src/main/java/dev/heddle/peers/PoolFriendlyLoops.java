package dev.heddle.peers;

import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.util.concurrent.RejectedExecutionHandlers;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;

/**
 * Epoll loops that many threads can give tasks to. Producers of Netty's own queue spin while one of
 * them grows it, which lasts whole time slices if that one has been preempted.
 */
final class PoolFriendlyLoops extends MultiThreadIoEventLoopGroup {
  PoolFriendlyLoops() {
    super(Runtime.getRuntime().availableProcessors(), EpollIoHandler.newFactory());
  }

  @Override
  protected IoEventLoop newChild(Executor executor, IoHandlerFactory ioHandlers, Object... args) {
    return new SingleThreadIoEventLoop(
        this,
        executor,
        ioHandlers,
        new ConcurrentLinkedQueue<>(),
        new ConcurrentLinkedQueue<>(),
        RejectedExecutionHandlers.reject()) {};
  }
}
