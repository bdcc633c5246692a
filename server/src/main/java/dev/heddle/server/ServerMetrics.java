package dev.heddle.server;

import dev.heddle.server.admin.internal.Meters;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;

/**
 * A server's metrics for a registry of Micrometer, which is an optional dependency.
 *
 * <pre>{@code
 * new ServerMetrics(server).bindTo(registry);
 * }</pre>
 *
 * <p>The server keeps plain counters, and the registry reads them when it publishes. The series of
 * requests are there only with {@link Server.Builder#requestMetrics}. A stack class has series if
 * it is built in, or has been declared or used by the time of binding.
 */
public final class ServerMetrics implements MeterBinder {
  private final Server server;
  private final Tags tags;

  /** Describes a server's metrics. */
  public ServerMetrics(Server server) {
    this(server, Tags.empty());
  }

  /** Adds tags to every series, which tells two servers in one registry apart. */
  public ServerMetrics(Server server, Iterable<Tag> tags) {
    this.server = server;
    this.tags = Tags.of(tags);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    new Meters(server.running(), registry, tags).bindAll();
  }
}
