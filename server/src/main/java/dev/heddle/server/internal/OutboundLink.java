package dev.heddle.server.internal;

import java.util.function.Predicate;

/** The loop's side of an outbound connection, which no handler owns: it is open until closed. */
final class OutboundLink extends TcpLink {
  private final Predicate<TcpConnection> caller;

  /** Takes the caller, which returns false if it no longer wants the connection. */
  OutboundLink(ServerLoop loop, DialPlan plan, Predicate<TcpConnection> caller) {
    super(loop, plan.read(), plan.write(), null);
    this.caller = caller;
    connection.setWriteTimeout(plan.write());
  }

  @Override
  void onOpen() {
    super.onOpen();
    if (!caller.test(connection)) {
      close("The connection is no longer wanted");
    }
  }

  /** A request in flight may be waiting for this peer, so silence at shutdown is not idleness. */
  @Override
  void onSweep(long now) {}

  @Override
  boolean holdsUpShutdown() {
    return connection.isClosed() || hasUnsentOutput();
  }
}
