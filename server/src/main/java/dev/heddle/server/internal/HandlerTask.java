package dev.heddle.server.internal;

import dev.heddle.coroutine.CancelledException;
import dev.heddle.coroutine.Task;
import dev.heddle.coroutine.internal.LoopJob;
import dev.heddle.coroutine.internal.ServesPeer;
import dev.heddle.coroutine.internal.Site;
import dev.heddle.coroutine.internal.TaskEndListener;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of a user's handler for a link, from asking for a stack to its end. */
abstract class HandlerTask implements Callable<Boolean>, TaskEndListener, ServesPeer {
  private static final Logger LOG = LoggerFactory.getLogger(HandlerTask.class);

  final Link link;
  final Site site;
  private final Admission admission;
  private @Nullable Task<?> task;
  private boolean cancelled;
  private volatile boolean ended;

  HandlerTask(Link link, Site site, Admission admission) {
    this.link = link;
    this.site = site;
    this.admission = admission;
  }

  @Override
  public @Nullable Object peer() {
    return ProxyHeader.remoteAddress(link.channel());
  }

  /** Runs the handler, on its own stack, and logs its failure. */
  abstract void serve();

  /** There is no stack for the handler. Called on any thread, in place of {@link #serve}. */
  abstract void onRefused();

  /** On the loop: starts the handler as soon as it has a stack. */
  final void launch() {
    admission.enter(this, link.loop);
  }

  /** On the loop: cancels the handler, or keeps it from starting. */
  final void cancel() {
    cancelled = true;
    if (task != null) {
      task.cancel();
    } else if (admission.withdraw(this)) {
      end();
    }
  }

  final boolean hasEnded() {
    return ended;
  }

  final void admit() {
    if (cancelled) {
      ended(false, null);
    } else {
      task = link.loop.tasks().admit(site, this, this);
    }
  }

  final void admitLater() {
    link.loop
        .tasks()
        .post(
            new LoopJob() {
              @Override
              protected void run() {
                admit();
              }
            });
  }

  final void turnAway() {
    admission.refused(site, null);
    onRefused();
    end();
  }

  @Override
  public final Boolean call() {
    serve();
    return true;
  }

  @Override
  public final void ended(boolean started, @Nullable Throwable failure) {
    admission.leave();
    if (failure != null && !(failure instanceof CancelledException)) {
      if (started) {
        link.loop.report(
            () -> LOG.error("{} failed while handling a failure", site.name(), failure));
      } else {
        admission.refused(site, failure);
        onRefused();
      }
    }
    end();
  }

  private void end() {
    ended = true;
    link.signal();
  }
}
