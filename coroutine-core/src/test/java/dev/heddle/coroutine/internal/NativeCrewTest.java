package dev.heddle.coroutine.internal;

import static dev.heddle.coroutine.Fixture.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.coroutine.Fixture;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("native")
class NativeCrewTest {
  @RegisterExtension final Fixture heddle = new Fixture();
  private final CountDownLatch release = new CountDownLatch(1);
  private final List<Stack> stacks = new ArrayList<>();
  private final AtomicBoolean refusing = new AtomicBoolean();
  private final ThreadFactory carriers =
      body -> {
        if (refusing.get()) {
          throw new OutOfMemoryError("unable to create native thread");
        }
        return Threads.daemon("heddle-carrier", body);
      };

  @BeforeEach
  void needsTheNativeEngine() {
    Fixture.assumeNative();
  }

  /** Resumes a stack that blocks until released, and then ends. */
  private Crew.Outcome resumeBlocker(Crew crew) {
    Stack blocker =
        NativeStack.start(
            256 << 10,
            0,
            stack -> {
              stack.parkAway();
              try {
                release.await();
              } catch (InterruptedException e) {
                throw new AssertionError(e);
              }
            });
    stacks.add(blocker);
    return crew.resume(0, blocker);
  }

  private void asLoop(Crew crew, Runnable body) {
    assertThat(crew.attach(0)).isTrue();
    try {
      body.run();
    } finally {
      crew.detach(0);
      release.countDown();
      stacks.forEach(Stack::destroy);
      crew.close();
    }
  }

  @Test
  void failingToMakeACarrierNeverLosesTheLoop() {
    Crew crew = NativeCrew.start(1, 100, 200_000, Long.MAX_VALUE / 4, carriers);
    refusing.set(true);
    asLoop(
        crew,
        () -> {
          List<Crew.Outcome> outcomes =
              IntStream.range(0, 6).mapToObj(i -> resumeBlocker(crew)).toList();
          assertThat(outcomes.subList(0, 3)).containsOnly(Crew.Outcome.HANDED_OFF);
          assertThat(outcomes.subList(3, 6)).containsOnly(Crew.Outcome.AT_HOME);
          refusing.set(false);
          until(() -> crew.carriers() == 7);
          assertThat(resumeBlocker(crew)).isEqualTo(Crew.Outcome.HANDED_OFF);
        });
  }

  @Test
  void sparesAreMadeAheadOfNeedUpToTheBoundAndRetire() {
    Crew crew = NativeCrew.start(1, 8, 200_000, 10_000_000, carriers);
    assertThat(crew.carriers()).isEqualTo(4);
    asLoop(
        crew,
        () -> {
          for (int handOffs = 0; handOffs < 9; ) {
            handOffs += resumeBlocker(crew) == Crew.Outcome.HANDED_OFF ? 1 : 0;
          }
          assertThat(crew.carriers()).isEqualTo(10);
          assertThat(resumeBlocker(crew)).isEqualTo(Crew.Outcome.AT_HOME);
          release.countDown();
          until(() -> crew.carriers() == 4);
        });
  }

  @Test
  void aCrewThatGetsNoCarrierFailsAtStartUp() {
    refusing.set(true);
    assertThatThrownBy(() -> NativeCrew.start(1, 8, 200_000, 10_000_000, carriers))
        .hasRootCauseMessage("unable to create native thread");
  }
}
