package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.slf4j.MDC;

class CoroutineTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private static final TaskLocal<String> USER = new TaskLocal<>();
  private final List<Object> events = new ArrayList<>();

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void goesThroughFourStatesAndNestedResumesReturnToTheirResumer(Flow flow) throws Exception {
    flow.run(
            fixture.scheduler(),
            () -> {
              AtomicReference<Coroutine> outer = new AtomicReference<>();
              Coroutine inner =
                  Coroutine.create(
                      () -> {
                        events.add(outer.get().state());
                        assertThatThrownBy(outer.get()::resume).hasMessageContaining("is running");
                        assertThatThrownBy(outer.get()::close).hasMessageContaining("is running");
                        Coroutine.suspend();
                        events.add("inner ends");
                      });
              outer.set(
                  Coroutine.create(
                      StackClass.COMPUTE,
                      () -> {
                        inner.resume();
                        events.add("back in outer");
                        Coroutine.suspend();
                      }));
              events.add(outer.get().state());
              outer.get().resume();
              events.add(outer.get().state());
              inner.resume();
              outer.get().resume();
              events.add(outer.get().state());
              assertThatThrownBy(inner::resume).hasMessageContaining("has finished");
            })
        .join();
    assertThat(events)
        .containsExactly(
            Coroutine.State.READY,
            Coroutine.State.RUNNING,
            "back in outer",
            Coroutine.State.SUSPENDED,
            "inner ends",
            Coroutine.State.DONE);
  }

  @Test
  void anExceptionReachesTheResumerUnchanged() {
    IOException failure = new IOException();
    Coroutine coroutine =
        Coroutine.create(
            () -> {
              throw failure;
            });
    assertThatThrownBy(coroutine::resume).isSameAs(failure);
    assertThat(coroutine.state()).isEqualTo(Coroutine.State.DONE);
    assertThatThrownBy(Coroutine::suspend).hasMessageContaining("Only a coroutine's body");
  }

  @Test
  void closeUnwindsEvenABodyThatCatchesAndFreesItsStack() {
    Coroutine coroutine =
        Coroutine.create(
            () -> {
              try {
                events.add(catchThrowable(Coroutine::suspend).getClass());
                Coroutine.suspend();
              } finally {
                events.add("finally");
              }
            });
    coroutine.resume();
    assertThat(StackPool.shared().stats().inUse()).isEqualTo(1);
    coroutine.close();
    coroutine.close();
    assertThat(events).containsExactly(CancelledException.class, "finally");
    assertThat(StackPool.shared().stats().inUse()).isZero();

    Coroutine unstarted = Coroutine.create(() -> events.add("never"));
    unstarted.close();
    assertThat(unstarted.state()).isEqualTo(Coroutine.State.DONE);
    assertThat(events).hasSize(2);
  }

  @Test
  void everyKindOfFlowCanTakeItsTurnAtResuming() throws Exception {
    Scheduler scheduler = fixture.scheduler();
    try (Coroutine coroutine =
        Coroutine.create(
            () -> {
              while (true) {
                Coroutines.sleep(Duration.ofMillis(1));
                events.add(Thread.currentThread());
                Coroutine.suspend();
              }
            })) {
      for (Flow flow : Flow.available()) {
        flow.run(scheduler, coroutine::resume).join();
      }
    }
    assertThat(events).hasSameSizeAs(Flow.available()).containsOnly(events.get(0));
  }

  @Test
  void transfersUseNoStackAndEndAtTheFirstResumer() {
    Coroutine[] players = new Coroutine[2];
    AtomicInteger hits = new AtomicInteger();
    for (int i = 0; i < 2; i++) {
      int other = 1 - i;
      players[i] =
          Coroutine.create(
              StackClass.IO,
              () -> {
                while (hits.incrementAndGet() < 5000) {
                  Coroutine.transferTo(players[other]);
                }
                assertThatThrownBy(() -> Coroutine.transferTo(players[1 - other]))
                    .hasMessageContaining("is running");
              });
    }
    players[0].resume();
    assertThat(hits).hasValue(5000);
    assertThat(players)
        .extracting(Coroutine::state)
        .containsExactly(Coroutine.State.SUSPENDED, Coroutine.State.DONE);
    players[0].close();
  }

  @Test
  void aRefusedCoroutineStaysReady() {
    StackPool pool = fixture.pool(p -> p.maxStacks(1).maxWait(Duration.ofMillis(1)));
    Coroutine holder = Coroutine.create(pool, StackClass.IO, Coroutine::suspend);
    Coroutine refused = Coroutine.create(pool, StackClass.IO, () -> events.add("ran"));
    holder.resume();
    assertThatThrownBy(refused::resume).isInstanceOf(StackBudgetException.class);
    holder.close();
    refused.resume();
    assertThat(events).containsExactly("ran");
  }

  @Test
  void sharesTaskLocalsAndMdcWithItsResumerButNotThreadLocals() throws Exception {
    ThreadLocal<String> perThread = new ThreadLocal<>();
    fixture
        .scheduler()
        .spawn(
            () -> {
              Coroutine coroutine =
                  Coroutine.create(
                      () -> {
                        events.add(USER.get() + MDC.get("id") + perThread.get());
                        USER.set("inner");
                        MDC.put("id", "2");
                        Coroutine.suspend();
                        events.add(USER.get() + MDC.get("id"));
                      });
              USER.set("outer");
              MDC.put("id", "1");
              perThread.set("mine");
              coroutine.resume();
              events.add(USER.get() + MDC.get("id"));
              USER.remove();
              MDC.clear();
              coroutine.resume();
            })
        .join();
    assertThat(events).containsExactly("outer1null", "inner2", "nullnull");
  }
}
