package dev.heddle.coroutine;

import static dev.heddle.coroutine.Fixture.until;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PolicyTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private static final TaskOptions OPTIONS = TaskOptions.DEFAULT;
  private final ManualClock clock = new ManualClock();
  private final List<String> order = new CopyOnWriteArrayList<>();

  private void run(SchedulingPolicy policy, TaskGroup.VoidBody body) throws Exception {
    fixture
        .orderlyScheduler(s -> s.clock(clock).policy(policy))
        .spawn(() -> TaskGroup.run(body))
        .join();
  }

  private void spawn(TaskGroup group, String name, TaskOptions options) {
    group.spawn(options.withName(name), () -> order.add(name));
  }

  private void spawnMixed(TaskGroup group) {
    spawn(group, "plain", OPTIONS);
    spawn(group, "low", OPTIONS.withPriority(-1).withDueIn(Duration.ofSeconds(1)));
    spawn(group, "high", OPTIONS.withPriority(1).withDueIn(Duration.ofSeconds(2)));
    spawn(group, "second", OPTIONS);
  }

  @Test
  void fifoIgnoresPrioritiesAndDeadlines() throws Exception {
    run(SchedulingPolicy.fifo(), this::spawnMixed);
    assertThat(order).containsExactly("plain", "low", "high", "second");
  }

  @Test
  void priorityRunsHigherLevelsFirstAndEqualOnesInOrder() throws Exception {
    run(SchedulingPolicy.priority(), this::spawnMixed);
    assertThat(order).containsExactly("high", "plain", "second", "low");
  }

  @Test
  void priorityStarvesNobody() throws Exception {
    run(
        SchedulingPolicy.priority(),
        group -> {
          spawn(group, "low", OPTIONS);
          group.spawn(
              OPTIONS.withPriority(5),
              () -> {
                while (order.isEmpty()) {
                  clock.advance(Duration.ofMillis(1));
                  Coroutines.yieldNow();
                }
              });
        });
    assertThat(Duration.ofNanos(clock.nanoTime())).isEqualTo(Duration.ofMillis(50));
  }

  @Test
  void earliestDeadlineFirstAlsoSeesTheTimeoutAroundAChild() throws Exception {
    run(
        SchedulingPolicy.earliestDeadlineFirst(),
        group -> {
          spawnMixed(group);
          Coroutines.withTimeout(
              Duration.ofMillis(1500),
              () -> TaskGroup.run(inner -> spawn(inner, "timed", OPTIONS)));
        });
    assertThat(order).startsWith("low", "timed").containsSubsequence("high", "plain", "second");
  }

  @Test
  void aPolicyOfTheUsersOwnDecides() throws Exception {
    run((task, now) -> task.name().length(), this::spawnMixed);
    assertThat(order).containsExactly("low", "high", "plain", "second");
  }

  @Test
  void aPolicyThatThrowsIsLoggedAndStopsNothing() throws Exception {
    Scheduler scheduler =
        fixture.scheduler(
            s ->
                s.policy(
                    (task, now) -> {
                      throw new IllegalStateException("a bug in the policy");
                    }));
    assertThat(scheduler.spawn(() -> "ran").join()).isEqualTo("ran");
    until(() -> fixture.logged("policy failed").size() == 1);
  }

  @Test
  void aTaskWokenByItsNeighbourRunsNextButOnlyEightTimesInARow() throws Exception {
    Channel<Integer> ball = Channel.rendezvous();
    run(
        SchedulingPolicy.fifo(),
        group -> {
          group.spawn(() -> ball.forEach(hit -> order.add("hit")));
          Coroutines.yieldNow();
          spawn(group, "bystander", OPTIONS);
          try (ball) {
            IntStream.range(0, 50).forEach(ball::send);
          }
        });
    // Each run of the receiver takes two items: the one that woke it, and the parked sender's.
    assertThat(order.indexOf("bystander")).isEqualTo(8);
  }
}
