package dev.heddle.loadtest.jmh;

import dev.heddle.coroutine.Coroutine;
import dev.heddle.coroutine.StackClass;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The cost of passing control one way. Each invocation goes there and back, so it counts twice. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(2)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(2)
@SuppressWarnings("NullAway.Init") // JMH calls the setup methods.
public class SwitchBenchmark {

  @Benchmark
  public void coroutineSwitch(Suspender suspender) {
    suspender.coroutine.resume();
  }

  @Benchmark
  public void threadHandOff(Partner partner) {
    partner.partnersTurn = true;
    LockSupport.unpark(partner.thread);
    while (partner.partnersTurn) {
      LockSupport.park();
    }
  }

  /** A coroutine that suspends as soon as it is resumed. */
  @State(Scope.Thread)
  public static class Suspender {
    Coroutine coroutine;
    private boolean stopping;

    @Setup
    public void create() {
      coroutine =
          Coroutine.create(
              StackClass.IO,
              () -> {
                while (!stopping) {
                  Coroutine.suspend();
                }
              });
    }

    @TearDown
    public void finish() {
      stopping = true;
      coroutine.resume();
    }
  }

  /** A platform thread that hands the turn back as soon as it has it. */
  @State(Scope.Thread)
  public static class Partner {
    Thread thread;
    volatile boolean partnersTurn;

    @Setup
    public void start() {
      Thread caller = Thread.currentThread();
      thread = new Thread(() -> answer(caller), "partner");
      thread.start();
    }

    private void answer(Thread caller) {
      while (!Thread.interrupted()) {
        if (partnersTurn) {
          partnersTurn = false;
          LockSupport.unpark(caller);
        }
        LockSupport.park();
      }
    }

    @TearDown
    public void stop() throws InterruptedException {
      thread.interrupt();
      thread.join();
    }
  }
}
