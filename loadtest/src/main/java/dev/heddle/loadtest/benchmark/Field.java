package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.Launch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Servers that are compared: all are up, and one at a time is under load. */
final class Field implements AutoCloseable {
  private final List<ChildServer> servers = new ArrayList<>();

  private Field() {}

  static Field start(Benchmark benchmark, List<Launch> launches)
      throws IOException, InterruptedException {
    Field field = new Field();
    try {
      for (Launch launch : launches) {
        field.servers.add(benchmark.start(launch));
      }
      return field;
    } catch (IOException | InterruptedException e) {
      field.close();
      throw e;
    }
  }

  List<ChildServer> servers() {
    return List.copyOf(servers);
  }

  /** Another server goes first in each round, so that drift in the machine favours none. */
  List<ChildServer> inRound(int round) {
    List<ChildServer> order = new ArrayList<>(servers);
    Collections.rotate(order, 1 - round);
    return order;
  }

  @Override
  public void close() {
    servers.forEach(ChildServer::close);
  }
}
