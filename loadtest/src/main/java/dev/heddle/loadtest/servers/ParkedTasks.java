package dev.heddle.loadtest.servers;

import dev.heddle.coroutine.Channel;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.StackClass;
import dev.heddle.coroutine.Task;
import dev.heddle.coroutine.TaskGroup;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;

/** Parks SHARED tasks on a channel, and at a line of input sends each of them one item. */
public final class ParkedTasks {
  private ParkedTasks() {}

  public static void main(String[] arguments) throws Exception {
    int count = Integer.parseInt(arguments[0]);
    Channel<Integer> channel = Channel.rendezvous();
    LongAdder received = new LongAdder();
    TaskGroup.run(
        group -> {
          long start = System.nanoTime();
          for (int i = 0; i < count; i++) {
            group.spawn(StackClass.SHARED, () -> received.add(channel.receive()));
          }
          while (group.countsByState().getOrDefault(Task.State.WAITING, 0L) < count) {
            Coroutines.sleep(Duration.ofMillis(100));
          }
          System.out.println("ready millis=" + (System.nanoTime() - start) / 1_000_000);
          new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).readLine();
          for (int i = 0; i < count; i++) {
            channel.send(1);
          }
        });
    System.out.println("{\"woken\":" + received.sum() + "}");
    // Stays until its input ends, so that its peak memory can still be read.
    System.in.readAllBytes();
  }
}
