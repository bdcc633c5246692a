package dev.heddle.loadtest.report;

import com.sun.management.OperatingSystemMXBean;
import dev.heddle.loadtest.report.Check.Verdict;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects a run's findings as it goes. */
public final class Report {
  private final String command;
  private final boolean judgesSpeed;
  private final Instant startedAt = Instant.now().truncatedTo(ChronoUnit.SECONDS);
  private final Map<String, String> machine = describeMachine();
  private final List<Section> sections = new ArrayList<>();
  private final List<Check> checks = new ArrayList<>();

  public Report(String command, boolean judgesSpeed) {
    this.command = command;
    this.judgesSpeed = judgesSpeed;
  }

  public Section section(String title) {
    Section section = new Section(title, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    sections.add(section);
    return section;
  }

  public void check(String target, boolean holds, String found) {
    checks.add(new Check(target, found, holds ? Verdict.PASSED : Verdict.FAILED));
  }

  /** A check that means something only in a run of full length. */
  public void checkSpeed(String target, boolean holds, String found) {
    if (judgesSpeed) {
      check(target, holds, found);
    } else {
      checks.add(new Check(target, found, Verdict.UNJUDGED));
    }
  }

  public Result result() {
    return new Result(Result.FORMAT, command, startedAt.toString(), machine, sections, checks);
  }

  /** Writes NAME.json and NAME.html. */
  public void write(Path folder, String name) throws IOException {
    Files.writeString(folder.resolve(name + ".json"), result().toJson());
    HtmlReport.write(result(), folder.resolve(name + ".html"));
  }

  private static Map<String, String> describeMachine() {
    OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    Map<String, String> machine = new LinkedHashMap<>();
    machine.put("system", system.getName() + " " + system.getVersion() + " " + system.getArch());
    machine.put("cores", Integer.toString(system.getAvailableProcessors()));
    machine.put("memory", (system.getTotalMemorySize() >> 20) + " MiB");
    machine.put("java", Runtime.version().toString());
    return machine;
  }
}
