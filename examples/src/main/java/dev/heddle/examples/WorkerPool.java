package dev.heddle.examples;

import dev.heddle.coroutine.Channel;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.TaskGroup;
import java.time.Duration;

/** Four workers between two channels. If any part fails, the groups cancel all the others. */
public final class WorkerPool {
  private WorkerPool() {}

  public static void main(String... args) throws Exception {
    Channel<Integer> jobs = Channel.buffered(8);
    Channel<Integer> results = Channel.buffered(8);
    int sum =
        TaskGroup.call(
            group -> {
              group.spawn(() -> produce(jobs));
              group.spawn(() -> runWorkers(jobs, results));
              int total = 0;
              for (int result : results) {
                total += result;
              }
              return total;
            });
    System.out.println("The squares of 1 to 100 add up to " + sum);
  }

  private static void produce(Channel<Integer> jobs) {
    for (int job = 1; job <= 100; job++) {
      jobs.send(job); // Parks while the workers are behind.
    }
    jobs.close();
  }

  private static void runWorkers(Channel<Integer> jobs, Channel<Integer> results) throws Exception {
    TaskGroup.run(
        workers -> {
          for (int i = 0; i < 4; i++) {
            workers.spawn(() -> jobs.forEach(job -> results.send(slowSquare(job))));
          }
        });
    results.close();
  }

  private static int slowSquare(int number) {
    Coroutines.sleep(Duration.ofMillis(5));
    return number * number;
  }
}
