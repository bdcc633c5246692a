package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.TextReport;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.Callable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that measures, writes its report even if it breaks off, and fails if a check does. */
@SuppressWarnings("NullAway.Init") // Picocli fills the fields.
abstract class ReportingCommand implements Callable<Integer> {
  @Spec CommandSpec spec;

  @Option(
      names = "--out",
      order = 100,
      paramLabel = "FOLDER",
      defaultValue = "results",
      description = "Where to write ${COMMAND-NAME}.json and ${COMMAND-NAME}.html.")
  Path out;

  abstract void measure(Report report) throws Exception;

  /** Throws IllegalArgumentException if the arguments make no sense. Nothing has started yet. */
  void validate() {}

  boolean judgesSpeed() {
    return true;
  }

  /** The command as the report shows it. */
  String title() {
    return "loadtest " + String.join(" ", spec.commandLine().getParseResult().originalArgs());
  }

  @Override
  public final Integer call() throws IOException {
    try {
      validate();
    } catch (IllegalArgumentException e) {
      throw new ParameterException(spec.commandLine(), e.getMessage(), e);
    }
    try {
      Files.createDirectories(out);
      Files.deleteIfExists(log());
    } catch (IOException e) {
      throw new ParameterException(spec.commandLine(), "cannot write to " + out + ": " + e, e);
    }
    Report report = new Report(title(), judgesSpeed());
    try {
      measure(report);
    } catch (Exception e) {
      report.check(
          "The run completes", false, e.getMessage() == null ? e.toString() : e.getMessage());
      try (PrintWriter log =
          new PrintWriter(
              Files.newBufferedWriter(
                  log(), StandardOpenOption.CREATE, StandardOpenOption.APPEND))) {
        e.printStackTrace(log);
      }
    }
    PrintWriter terminal = spec.commandLine().getOut();
    terminal.println(TextReport.render(report.result()));
    terminal.flush();
    report.write(out, spec.name());
    terminal.println("Report: " + out.resolve(spec.name() + ".html"));
    terminal.flush();
    return report.result().passed() ? 0 : 1;
  }

  /** Where child servers' output goes. */
  final Path log() {
    return out.resolve(spec.name() + ".log");
  }

  final void progress(String line) {
    spec.commandLine().getErr().println(line);
    spec.commandLine().getErr().flush();
  }
}
