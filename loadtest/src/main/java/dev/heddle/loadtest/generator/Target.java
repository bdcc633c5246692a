package dev.heddle.loadtest.generator;

import java.net.InetSocketAddress;

/** A server, what to send it, and what it should answer. */
public abstract sealed class Target permits EchoTarget, HttpTarget {
  private final InetSocketAddress address;

  Target(InetSocketAddress address) {
    if (address.isUnresolved()) {
      throw new IllegalArgumentException("the host " + address.getHostString() + " is unknown");
    }
    this.address = address;
  }

  final InetSocketAddress address() {
    return address;
  }

  abstract Dialogue newDialogue(int client);
}
