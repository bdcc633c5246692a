package dev.heddle.loadtest.servers;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.heddle.loadtest.process.ChildServer;
import java.io.IOException;

/**
 * What an {@link InstrumentedServer} answers to every command.
 *
 * @param bufferBytes in Netty's unreleased direct buffers, which all I/O uses, if its JVM was given
 *     {@link #COUNT_BUFFERS}
 * @param burstTasks the tasks of the last burst that returned the right value
 */
public record ServerStats(
    long liveStacks,
    long stacksInUse,
    long refusals,
    long bufferBytes,
    long heapBytes,
    long burstTasks) {

  /**
   * A pooling allocator counts its chunks, which hides a leaked buffer; this one counts buffers.
   */
  public static final String COUNT_BUFFERS = "-Dio.netty.allocator.type=unpooled";

  static final ObjectMapper JSON = new ObjectMapper();

  public enum Command {
    STATS,
    /** Collect garbage, so that the heap figure is what is live. */
    COLLECT,
    /** From now on, every echo connection makes one deep call at its next message. */
    GO_DEEP,
    /** Spawn {@link InstrumentedServer#BURST} short tasks at once, and join them. */
    BURST
  }

  public static ServerStats of(ChildServer server) throws IOException, InterruptedException {
    return after(Command.STATS, server);
  }

  public static ServerStats after(Command command, ChildServer server)
      throws IOException, InterruptedException {
    return JSON.readValue(server.ask(command.name()), ServerStats.class);
  }
}
