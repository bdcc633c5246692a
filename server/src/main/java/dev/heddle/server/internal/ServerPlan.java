package dev.heddle.server.internal;

import dev.heddle.coroutine.Scheduler;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;

/** The checked settings of a server that is about to start. */
public record ServerPlan(
    List<ListenerPlan> listeners,
    Scheduler.Builder scheduler,
    OptionalInt maxConnections,
    long maxTotalBodyBytes,
    Duration gracePeriod) {}
