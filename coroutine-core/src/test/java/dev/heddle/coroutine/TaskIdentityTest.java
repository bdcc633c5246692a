package dev.heddle.coroutine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TaskIdentityTest {
  @RegisterExtension final Fixture fixture = new Fixture();

  private static final TaskLocal<String> USER = new TaskLocal<>();

  @ParameterizedTest
  @MethodSource(Flow.ALL)
  void aChildStartsWithASnapshotOfTheTaskLocals(Flow flow) throws Exception {
    Scheduler scheduler = fixture.scheduler();
    Channel<String> changed = Channel.rendezvous();
    flow.run(
            scheduler,
            () ->
                TaskGroup.run(
                    scheduler,
                    group -> {
                      USER.set("at spawn");
                      Task<String> child =
                          group.spawn(
                              () -> {
                                changed.receive();
                                String inherited = USER.get();
                                USER.set("child's");
                                return inherited;
                              });
                      USER.set("parent's");
                      changed.send("now");
                      assertThat(child.join()).isEqualTo("at spawn");
                      assertThat(USER.get()).isEqualTo("parent's");
                    }))
        .join();
    assertThat(scheduler.spawn(USER::get).join()).isNull();
  }

  @Test
  void aTaskHasAnIdANameAClassAndIfAskedItsCreationSite() throws Exception {
    TaskOptions options =
        TaskOptions.DEFAULT.withName("two\nlines").withStackClass(StackClass.COMPUTE);
    Scheduler recording = fixture.scheduler(s -> s.recordCreationSites(true));
    Task<String> named = recording.spawn(options, () -> Thread.currentThread().getName());
    Task<?> child = TaskGroup.call(recording, group -> group.spawn(() -> 1));
    Task<?> submitted =
        recording.asExecutorService().submit(() -> Task.current().orElseThrow()).get();
    assertThat(named.join()).isEqualTo("two lines").isEqualTo(named.name());
    assertThat(named.stackClass()).isEqualTo(StackClass.COMPUTE);
    assertThat(List.of(named.id(), child.id(), submitted.id())).doesNotHaveDuplicates();
    assertThat(List.of(named, child, submitted))
        .map(task -> task.creationSite().orElseThrow().getFileName())
        .containsOnly("TaskIdentityTest.java");
    assertThat(fixture.scheduler().spawn(() -> 1).creationSite()).isEmpty();
  }

  @Test
  void optionsAreCheckedAndNeverChangeInPlace() {
    TaskOptions defaults = TaskOptions.DEFAULT;
    assertThatThrownBy(() -> defaults.withPriority(101)).hasMessageContaining("-100 to 100");
    assertThatThrownBy(() -> defaults.withLoop(-1)).hasMessageContaining("from 0");
    assertThat(defaults.withPriority(5).withPinned(true).priority()).isEqualTo(5);
    assertThat(defaults.priority()).isZero();
  }
}
