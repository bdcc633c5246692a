package dev.heddle.loadtest.generator;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.net.InetSocketAddress;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * A TCP echo server. Each message is a different window on one block of noise, so that a stale
 * reply or another connection's does not pass.
 */
public final class EchoTarget extends Target {
  private static final int WINDOWS = 65_521;
  private static final int STRIDE = 20_011;

  private final int payload;
  private final ByteBuf noise;

  public EchoTarget(InetSocketAddress address, int payload) {
    super(address);
    if (payload < 1) {
      throw new IllegalArgumentException("an echo needs a payload of at least 1 byte");
    }
    byte[] bytes = new byte[payload + WINDOWS];
    new SplittableRandom(payload).nextBytes(bytes);
    this.payload = payload;
    this.noise = Unpooled.unreleasableBuffer(Unpooled.wrappedBuffer(bytes));
  }

  @Override
  Dialogue newDialogue(int client) {
    return new Dialogue() {
      private int window = client % WINDOWS;
      private int received;

      @Override
      public Object nextRequest() {
        window = (window + STRIDE) % WINDOWS;
        received = 0;
        return noise.slice(window, payload);
      }

      @Override
      public @Nullable Outcome read(Object part) {
        ByteBuf bytes = (ByteBuf) part;
        int length = bytes.readableBytes();
        if (length > payload - received
            || !ByteBufUtil.equals(bytes, bytes.readerIndex(), noise, window + received, length)) {
          return Outcome.broken(Errors.WRONG_REPLY);
        }
        received += length;
        return received == payload ? Outcome.GOOD : null;
      }

      @Override
      public boolean mayCloseWhenIdle() {
        return false;
      }
    };
  }
}
