package dev.heddle.loadtest.benchmark;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.heddle.loadtest.process.ChildServer;
import dev.heddle.loadtest.process.Footprint;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Section;
import dev.heddle.loadtest.servers.ParkedTasks;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

@Command(name = "parked", description = "The memory of a million parked SHARED tasks (JDK 21+).")
public final class ParkedBenchmark extends Benchmark {
  private static final long TARGET_BYTES = 2L << 30;
  private static final String HEAP = "-Xmx1750m";

  @Override
  protected void validate() {
    if (Runtime.version().feature() < 21) {
      throw new IllegalArgumentException("SHARED tasks need JDK 21 or later: set JAVA_HOME");
    }
  }

  @Override
  protected void measure(Report report) throws IOException, InterruptedException {
    int count = quick ? 50_000 : 1_000_000;
    String subject = String.format(Locale.ROOT, "%,d tasks", count);
    Section section = report.section("Parked SHARED tasks");
    section.note(
        "A JVM with "
            + HEAP
            + " parks the tasks of one group on one channel, and then sends each an item. The peak covers both. "
            + Footprint.METHOD);
    try (ChildServer child =
        start(ownClass(HEDDLE, List.of(HEAP), ParkedTasks.class).with(Integer.toString(count)))) {
      section.add(subject, "ms to park", Double.parseDouble(child.announced("millis")));
      section.add(subject, "MiB while parked", child.footprint().total() / MIB);
      long woken = new ObjectMapper().readTree(child.ask("wake")).path("woken").asLong();
      Footprint after = child.footprint();
      long peak = after.peakResident() + after.kernel();
      section.add(subject, "MiB at the peak", peak / MIB);
      report.check("Every task wakes with its item", woken == count, woken + " did");
      report.check(subject + " fit in 2 GiB", peak <= TARGET_BYTES, mib(peak));
    }
  }
}
