package dev.heddle.server.testing;

import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** A second thread for a test that must write and read at once. */
public final class Background {
  public interface Work {
    void run() throws Exception;
  }

  private final FutureTask<Boolean> task;

  private Background(FutureTask<Boolean> task) {
    this.task = task;
  }

  public static Background run(Work work) {
    FutureTask<Boolean> task =
        new FutureTask<>(
            () -> {
              work.run();
              return true;
            });
    new Thread(task, "test-background").start();
    return new Background(task);
  }

  public boolean isDone() {
    return task.isDone();
  }

  /** Waits for the work, and throws if it failed. */
  public void join() throws Exception {
    task.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }
}
