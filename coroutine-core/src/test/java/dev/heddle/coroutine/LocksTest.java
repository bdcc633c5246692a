package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class LocksTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private final List<String> events = new CopyOnWriteArrayList<>();

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void aMutexPassesInOrderOfArrivalSkippingTheCancelled(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    Mutex mutex = new Mutex();
    mutex.lock();
    List<Flow.Run<?>> runs = new ArrayList<>();
    for (String name : List.of("a", "b", "c")) {
      runs.add(flow.call(scheduler, () -> mutex.withLock(() -> events.add(name))).untilParked());
    }
    assertThat(runs.get(1).cancel().failure()).isInstanceOf(CancelledException.class);
    mutex.unlock();
    mutex.withLock(() -> events.add("latecomer"));
    assertThat(events).containsExactly("a", "c", "latecomer");
    runs.get(0).join();
    runs.get(2).join();
    assertThat(mutex.tryLock()).isTrue();
  }

  @Test
  void aMutexBelongsToItsStrandAndItsGenerators() throws Exception {
    Scheduler scheduler = fixture.scheduler();
    Mutex mutex = new Mutex();
    mutex.lock();
    assertThatThrownBy(mutex::lock).hasMessageContaining("not reentrant");
    assertThat(mutex.tryLock()).isFalse();
    assertThat(scheduler.spawn(mutex::tryLock).join()).isFalse();
    assertThat(Flow.TASK.run(scheduler, mutex::unlock).failure())
        .isInstanceOf(IllegalStateException.class);
    assertThat(mutex.isHeldByCaller()).isTrue();
    Coroutine.create(mutex::unlock).resume();
    assertThat(mutex.isHeldByCaller()).isFalse();
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void aWaitingWriterHoldsUpLaterReadersUntilItIsDoneOrCancelled(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    ReadWriteMutex lock = new ReadWriteMutex();
    Action<RuntimeException> write = () -> lock.withWriteLock(() -> events.add("write"));
    Action<RuntimeException> read = () -> lock.withReadLock(() -> events.add("read"));
    lock.lockRead();
    Flow.Run<?> quitter = flow.run(scheduler, write).untilParked();
    Flow.Run<?> reader = flow.run(scheduler, read).untilParked();
    assertThat(quitter.cancel().failure()).isInstanceOf(CancelledException.class);
    reader.join();

    Flow.Run<?> writer = flow.run(scheduler, write).untilParked();
    reader = flow.run(scheduler, read).untilParked();
    lock.unlockRead();
    writer.join();
    reader.join();
    assertThat(events).containsExactly("read", "write", "read");
  }

  @Test
  void readersBehindAWriterEnterTogether() throws Exception {
    Scheduler scheduler = fixture.scheduler();
    ReadWriteMutex lock = new ReadWriteMutex();
    WaitGroup allInside = new WaitGroup();
    allInside.add(3);
    assertThat(lock.tryLockWrite()).isTrue();
    List<Flow.Run<?>> readers = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      readers.add(
          Flow.TASK
              .run(
                  scheduler,
                  () ->
                      lock.withReadLock(
                          () -> {
                            allInside.done();
                            allInside.await();
                          }))
              .untilParked());
    }
    lock.unlockWrite();
    assertThat(readers).allMatch(reader -> reader.failure() == null);
  }

  @Test
  void aReadWriteMutexNamesMisuseInsteadOfDeadlocking() {
    ReadWriteMutex lock = new ReadWriteMutex();
    assertThatThrownBy(lock::unlockRead).isInstanceOf(IllegalStateException.class);
    assertThat(lock.tryLockRead()).isTrue();
    assertThatThrownBy(lock::lockWrite).hasMessageContaining("already holds");
    assertThatThrownBy(lock::lockRead).hasMessageContaining("already holds");
    assertThatThrownBy(lock::unlockWrite).isInstanceOf(IllegalStateException.class);
    lock.unlockRead();
    assertThat(lock.tryLockWrite()).isTrue();
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void aLargeRequestKeepsItsPlaceAndTakesNothingIfCancelled(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    TaskSemaphore semaphore = new TaskSemaphore(2);
    Flow.Run<?> large = flow.run(scheduler, () -> semaphore.acquire(3)).untilParked();
    Flow.Run<?> small = flow.run(scheduler, semaphore::acquire).untilParked();
    assertThat(semaphore.tryAcquire()).isFalse();
    assertThat(large.cancel().failure()).isInstanceOf(CancelledException.class);
    small.join();
    assertThat(semaphore.availablePermits()).isEqualTo(1);
    large = flow.run(scheduler, () -> semaphore.acquire(3)).untilParked();
    semaphore.release(2);
    large.join();
    assertThat(semaphore.availablePermits()).isZero();
  }

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void aWaitGroupReleasesAllAtZeroEvenIfItIsReusedAtOnce(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    WaitGroup work = new WaitGroup();
    work.await();
    work.add(2);
    Flow.Run<?> first = flow.run(scheduler, work::await).untilParked();
    Flow.Run<?> second = flow.run(scheduler, work::await).untilParked();
    work.done();
    assertThat(flow.run(scheduler, work::await).untilParked().cancel().failure())
        .isInstanceOf(CancelledException.class);
    work.done();
    work.add(1);
    first.join();
    second.join();
    assertThat(work.count()).isEqualTo(1);
  }

  @Test
  void countsStayInRange() {
    assertThatThrownBy(new WaitGroup()::done).hasMessageContaining("more often");
    assertThatThrownBy(() -> new WaitGroup().add(-1)).hasMessageContaining("done()");
    assertThatThrownBy(() -> new TaskSemaphore(-1)).hasMessageContaining("negative");
    TaskSemaphore full = new TaskSemaphore(Integer.MAX_VALUE);
    assertThatThrownBy(full::release).hasMessageContaining("at most");
    assertThatThrownBy(() -> full.acquire(-1)).hasMessageContaining("negative");
    assertThat(full.availablePermits()).isEqualTo(Integer.MAX_VALUE);
  }
}
