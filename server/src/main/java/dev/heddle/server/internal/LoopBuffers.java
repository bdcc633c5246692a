package dev.heddle.server.internal;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.DefaultMaxMessagesRecvByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;

/**
 * One buffer that all of a loop's sockets receive into, and one that they send from. Both stay in
 * the processor's cache, and an ordinary exchange allocates no buffer. Confined to the loop.
 */
final class LoopBuffers {
  private static final int BYTES = 64 << 10;
  private static final int MAX_READS_IN_A_ROW = 4;

  // Without leak sampling, which would slow a sampled buffer down for the life of the loop.
  private final ByteBufAllocator allocator = new UnpooledByteBufAllocator(true, true);
  private final ByteBuf sending = allocator.directBuffer(2 * BYTES);
  private ByteBuf receiving = allocator.directBuffer(BYTES, BYTES);

  private final RecvByteBufAllocator receiver =
      new DefaultMaxMessagesRecvByteBufAllocator(MAX_READS_IN_A_ROW) {
        @Override
        @SuppressWarnings("deprecation") // The type that Netty's interface still returns.
        public Handle newHandle() {
          return new MaxMessageHandle() {
            @Override
            public int guess() {
              return BYTES;
            }

            @Override
            public ByteBuf allocate(ByteBufAllocator ignored) {
              return lendForReceiving();
            }
          };
        }
      };

  /** For a channel whose handler copies what it cannot use at once; see {@link #isShared}. */
  RecvByteBufAllocator receiver() {
    return receiver;
  }

  /** Returns the empty buffer for sending, which the caller is done with before the next call. */
  ByteBuf lendForSending() {
    return sending.clear();
  }

  /** Whether the loop wants this buffer back before it turns to another socket. */
  @SuppressWarnings("ReferenceEquality") // Equal buffers merely hold equal bytes.
  boolean isShared(ByteBuf buffer) {
    return buffer == receiving || buffer == sending;
  }

  void release() {
    sending.release();
    receiving.release();
  }

  private ByteBuf lendForReceiving() {
    if (receiving.refCnt() > 1) {
      // Its last user has kept it after all, and must not see another connection's bytes in it.
      ByteBuf kept = receiving;
      receiving = allocator.directBuffer(BYTES, BYTES);
      kept.release();
    }
    return receiving.clear().retain();
  }
}
