package dev.heddle.loadtest.jmh;

import dev.heddle.coroutine.Channel;
import dev.heddle.coroutine.Coroutines;
import dev.heddle.coroutine.Scheduler;
import dev.heddle.coroutine.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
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

/**
 * One job in three styles: three calls to a service, each needing the answer of the last. The
 * service does one call at a time, and 64 clients each do their jobs one after another.
 */
@OperationsPerInvocation(StylesBenchmark.CLIENTS * StylesBenchmark.JOBS_EACH)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(2)
@State(Scope.Benchmark)
@SuppressWarnings("NullAway.Init") // JMH calls the setup methods.
public class StylesBenchmark {
  static final int CLIENTS = 64;
  static final int JOBS_EACH = 100;

  private record Call(long key, Channel<Long> reply) {}

  private final Channel<Call> calls = Channel.buffered(CLIENTS);
  private Scheduler scheduler;
  private ExecutorService serviceThread;

  @Setup
  public void start() throws Exception {
    serviceThread = Executors.newSingleThreadExecutor();
    scheduler = Scheduler.builder().loops(1).start();
    scheduler.spawn(() -> calls.forEach(call -> call.reply().send(answer(call.key()))));
    long expected = stackful();
    if (completionStage() != expected || mixed() != expected) {
      throw new IllegalStateException("The three styles do not compute the same result");
    }
  }

  @TearDown
  public void stop() {
    scheduler.close();
    serviceThread.shutdownNow();
  }

  private static long answer(long key) {
    return key * 31 + 7;
  }

  /** The clients and the service are tasks on one loop. */
  @Benchmark
  public long stackful() throws Exception {
    return runClients(
        () -> {
          Channel<Long> reply = Channel.buffered(1);
          long value = 0;
          for (int job = 0; job < JOBS_EACH; job++) {
            value = ask(ask(ask(value, reply), reply), reply);
          }
          return value;
        });
  }

  private long ask(long key, Channel<Long> reply) {
    calls.send(new Call(key, reply));
    return reply.receive();
  }

  /** The clients are chains of callbacks, which run on the service's one thread. */
  @Benchmark
  public long completionStage() {
    List<CompletableFuture<Long>> clients = new ArrayList<>();
    for (int i = 0; i < CLIENTS; i++) {
      CompletableFuture<Long> client = CompletableFuture.completedFuture(0L);
      for (int job = 0; job < JOBS_EACH; job++) {
        client =
            client
                .thenCompose(this::askAsync)
                .thenCompose(this::askAsync)
                .thenCompose(this::askAsync);
      }
      clients.add(client);
    }
    return clients.stream().mapToLong(CompletableFuture::join).sum();
  }

  private CompletableFuture<Long> askAsync(long key) {
    return CompletableFuture.supplyAsync(() -> answer(key), serviceThread);
  }

  /** The clients are tasks that await the stages of the service's thread. */
  @Benchmark
  public long mixed() throws Exception {
    return runClients(
        () -> {
          long value = 0;
          for (int job = 0; job < JOBS_EACH; job++) {
            long first = Coroutines.await(askAsync(value));
            long second = Coroutines.await(askAsync(first));
            value = Coroutines.await(askAsync(second));
          }
          return value;
        });
  }

  private long runClients(Callable<Long> client) throws Exception {
    List<Task<Long>> clients = new ArrayList<>();
    for (int i = 0; i < CLIENTS; i++) {
      clients.add(scheduler.spawn(client));
    }
    long sum = 0;
    for (Task<Long> each : clients) {
      sum += each.join();
    }
    return sum;
  }
}
