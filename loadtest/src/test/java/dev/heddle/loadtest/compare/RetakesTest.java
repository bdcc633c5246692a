package dev.heddle.loadtest.compare;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("once")
class RetakesTest {
  private Duration stolen = Duration.ZERO;

  @Test
  void aLateRunRepeatsNothing() {
    Duration second = Duration.ofSeconds(1);
    Plan plan =
        new Plan(List.of(Workload.JSON), List.of(Peer.HEDDLE), 5, second, second, second, 8000);

    assertThat(plan.retakes(Workload.JSON, Duration.ZERO)).isEqualTo(20);
    assertThat(plan.retakes(Workload.JSON, Duration.ofSeconds(55))).isEqualTo(5);
    assertThat(plan.retakes(Workload.JSON, Duration.ofMinutes(2))).isZero();
  }

  @Test
  void keepsTheCalmestOfThreeTakesWhileTheAllowanceLasts() throws Exception {
    Retakes retakes = new Retakes(() -> stolen, 3);
    Iterator<Integer> stalls = List.of(10, 100, 50, 70, 90, 0, 80).iterator();
    Retakes.Source<Integer> measurement =
        () -> {
          int millis = stalls.next();
          stolen = stolen.plusMillis(millis);
          return millis;
        };

    for (int kept : List.of(10, 50, 0, 80)) {
      assertThat(retakes.calmest(measurement))
          .isEqualTo(new Retakes.Take<>(kept, Duration.ofMillis(kept)));
    }
    assertThat(retakes.used()).isEqualTo(3);
  }
}
