package dev.heddle.loadtest.torture;

import dev.heddle.coroutine.StackPool;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "torture",
    description = "Torture the engine in this JVM; fail on a broken invariant, a hang or a leak.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class TortureCommand implements Callable<Integer> {
  @Spec CommandSpec command;

  @Option(names = "--duration", defaultValue = "10s", description = "How long to go on.")
  Duration duration;

  @Option(names = "--seed", description = "Repeats an earlier run's choices.")
  long seed = System.currentTimeMillis();

  @Option(
      names = "--patience",
      defaultValue = "60s",
      description = "A round that takes longer counts as hung.")
  Duration patience;

  @Override
  public Integer call() throws IOException, InterruptedException {
    PrintWriter out = command.commandLine().getOut();
    out.printf(
        "JDK %s on %s, %s engine, seed %d%n",
        Runtime.version(), System.getProperty("os.arch"), StackPool.shared().engine(), seed);
    try {
      out.println("Passed: " + new Torture(seed, patience).run(duration));
      return 0;
    } catch (AssertionError failure) {
      failure.printStackTrace(out);
      out.flush();
      return 1;
    }
  }
}
