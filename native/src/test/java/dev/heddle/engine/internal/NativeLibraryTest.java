package dev.heddle.engine.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("native")
class NativeLibraryTest {
  private static NativeCalls calls;

  @BeforeAll
  static void load() {
    try {
      calls = NativeLibrary.calls();
    } catch (UnsupportedOperationException e) {
      if (Boolean.getBoolean("heddle.test.requireNative")) {
        throw e;
      }
      abort(e.getMessage());
    }
  }

  @Test
  void theSwitchKeepsRegistersAndFloatingPointControlPerContext(@TempDir Path folder)
      throws Exception {
    String cpu = System.getProperty("os.arch").replace("amd64", "x86_64");
    Process test =
        new ProcessBuilder("sh", "src/test/c/run.sh", cpu, folder.toString())
            .redirectErrorStream(true)
            .start();

    assertThat(new String(test.getInputStream().readAllBytes(), UTF_8)).isEqualTo("passed\n");
    assertThat(test.waitFor()).isZero();
  }

  @Test
  void aRefusedMappingNamesTheCallTheCauseAndTheLimits() {
    assertThatThrownBy(() -> NativeLibrary.check(calls.heddle_stack_map(1L << 60)))
        .isInstanceOf(NativeCallException.class)
        .hasMessageStartingWith("mmap failed: Cannot allocate memory")
        .hasMessageContaining("vm.max_map_count");
  }

  @Test
  void aStackTooSmallForAThreadNamesTheCall() {
    long stack = NativeLibrary.check(calls.heddle_stack_map(4096));

    assertThatThrownBy(() -> StackEntry.start(stack, () -> {}))
        .isInstanceOf(NativeCallException.class)
        .hasMessageStartingWith("pthread_create failed: Invalid argument");
  }

  @Test
  void aThreadThatEndsBeforeItsFirstParkIsAFailureAndNotAHang() {
    long stack = NativeLibrary.check(calls.heddle_stack_map(1 << 20));

    StackEntry.start(stack, () -> {});

    assertThatThrownBy(() -> StackEntry.awaitStart(stack))
        .isInstanceOf(NativeCallException.class)
        .hasMessageStartingWith("AttachCurrentThread failed");
  }
}
