package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.Launch;
import dev.heddle.loadtest.servers.InstrumentedServer;
import dev.heddle.loadtest.servers.NettyServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Help.Visibility;
import picocli.CommandLine.Option;

/** A command that starts the servers that it measures. */
abstract class Benchmark extends ReportingCommand {
  static final String HEDDLE = "Heddle";
  static final String GREETING = "Hello, World!";
  static final double KIB = 1024;
  static final double MIB = 1024 * 1024;

  /** For comparisons of speed: a heap that never resizes. */
  static final List<String> FIXED_HEAP = List.of("-Xms512m", "-Xmx512m");

  @Option(
      names = "--quick",
      order = 90,
      description = "A brief, small run. Speed targets are shown but cannot fail it.")
  boolean quick;

  @Option(
      names = "--jvm-flag",
      order = 91,
      paramLabel = "FLAG",
      showDefaultValue = Visibility.NEVER,
      description = "A flag for every JVM under test, as in --jvm-flag=-XX:+UseZGC. Repeatable.")
  List<String> jvmFlags = new ArrayList<>();

  @Override
  protected final boolean judgesSpeed() {
    return !quick;
  }

  final ChildServer start(Launch launch) throws IOException, InterruptedException {
    return ChildServer.start(launch, log());
  }

  /** The demo server, on free ports. */
  final Launch demo(List<String> flags) throws IOException {
    return demo(flags, 0, 0);
  }

  final Launch demo(List<String> flags, int httpPort, int adminPort) throws IOException {
    Path jar =
        Path.of(System.getProperty("heddle.examples.jar", "examples/target/heddle-examples.jar"));
    if (!Files.exists(jar)) {
      throw new IOException(jar + " is missing: use ./run, or set -Dheddle.examples.jar");
    }
    return Launch.java(HEDDLE, flags)
        .with(jvmFlags)
        .with(
            "-jar",
            jar.toString(),
            "demo",
            "--http-port=" + httpPort,
            "--echo-port=0",
            "--admin-port=" + adminPort);
  }

  final Launch netty(String name, NettyServer.Handlers handlers) {
    return ownClass(name, FIXED_HEAP, NettyServer.class).with(handlers.name());
  }

  final Launch instrumented(String name, String... flags) {
    return ownClass(name, List.of(flags), InstrumentedServer.class);
  }

  final Launch ownClass(String name, List<String> flags, Class<?> main) {
    return Launch.java(name, flags)
        .with(jvmFlags)
        .with("-cp", System.getProperty("java.class.path"), main.getName());
  }

  static String mib(long bytes) {
    return String.format(Locale.ROOT, "%,.0f MiB", bytes / MIB);
  }
}
