package dev.heddle.server.codec;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.ReferenceCountUtil;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One connection's Netty handlers, on a channel without a socket. The monitor gives them the one
 * thread at a time that they expect. It is never held across a park, and no loop takes it.
 */
@SuppressWarnings("FutureReturnValueIgnored") // An embedded channel acts at once, or throws.
final class Pipeline {
  private final EmbeddedChannel channel =
      new EmbeddedChannel(false, false) {
        /** Some decoders go on after a fault, but nothing behind one can be trusted. */
        @Override
        protected void handleInboundMessage(Object message) {
          if (noteFault() == null) {
            super.handleInboundMessage(message);
          } else {
            ReferenceCountUtil.release(message);
          }
        }
      };
  private @Nullable Exception fault;

  Pipeline(Consumer<ChannelPipeline> handlers) {
    channel.config().setAllocator(HeapAllocator.INSTANCE);
    handlers.accept(channel.pipeline());
    try {
      channel.register();
      channel.checkException();
    } catch (Exception e) {
      throw new IllegalStateException("The codec's handlers failed to start: " + e.getMessage(), e);
    }
  }

  /** Decodes bytes, or what is left if {@code count} is -1. Returns a decoder's failure. */
  synchronized @Nullable Exception decode(byte[] bytes, int count) {
    if (!channel.isOpen()) {
      return null;
    }
    ChannelPipeline handlers = channel.pipeline();
    if (count < 0) {
      handlers.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
    } else {
      handlers.fireChannelRead(channel.alloc().heapBuffer(count).writeBytes(bytes, 0, count));
      handlers.fireChannelReadComplete();
    }
    channel.runPendingTasks();
    return noteFault();
  }

  private @Nullable Exception noteFault() {
    try {
      channel.checkException();
    } catch (Exception e) { // Netty also throws checked ones, undeclared.
      fault = fault == null ? e : fault;
    }
    return fault;
  }

  synchronized @Nullable Object nextMessage() {
    return channel.inboundMessages().poll();
  }

  /** Takes over a message, and returns all the bytes that are due, or null if it is closed. */
  synchronized byte @Nullable [] encode(Object message) {
    if (!channel.isOpen()) {
      ReferenceCountUtil.release(message);
      return null;
    }
    channel.writeOutbound(message);
    return takeOutput();
  }

  synchronized boolean hasOutput() {
    return !channel.outboundMessages().isEmpty();
  }

  synchronized byte[] takeOutput() {
    Queue<Object> pieces = channel.outboundMessages();
    try {
      int size = 0;
      for (Object piece : pieces) {
        if (!(piece instanceof ByteBuf bytes)) {
          throw new IllegalArgumentException(
              "No encoder turned a " + piece.getClass().getName() + " into bytes: add one");
        }
        size = Math.addExact(size, bytes.readableBytes());
      }
      byte[] all = new byte[size];
      int offset = 0;
      for (Object piece : pieces) {
        ByteBuf bytes = (ByteBuf) piece;
        bytes.getBytes(bytes.readerIndex(), all, offset, bytes.readableBytes());
        offset += bytes.readableBytes();
      }
      return all;
    } finally {
      channel.releaseOutbound();
    }
  }

  /** Whether it is closed, which a handler may have asked for. */
  synchronized boolean isClosed() {
    return !channel.isOpen();
  }

  /** Releases what the handlers hold, and every message that was not received. */
  synchronized void close() {
    try {
      channel.finishAndReleaseAll();
    } catch (RuntimeException expected) {
      // Decoders complain of a message that was cut short, which no longer matters.
    }
  }
}
