package dev.heddle.loadtest.benchmark;

import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Result;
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
public abstract class ReportingCommand implements Callable<Integer> {
  @Spec protected CommandSpec spec;

  @Option(
      names = "--out",
      order = 100,
      paramLabel = "FOLDER",
      defaultValue = "results",
      description = "Where to write ${COMMAND-NAME}.json and ${COMMAND-NAME}.html.")
  protected Path out;

  protected abstract void measure(Report report) throws Exception;

  /** Throws IllegalArgumentException if the arguments make no sense. Nothing has started yet. */
  protected void validate() {}

  protected boolean judgesSpeed() {
    return true;
  }

  /** The command as the report shows it. */
  protected String title() {
    return "loadtest " + String.join(" ", spec.commandLine().getParseResult().originalArgs());
  }

  @Override
  public Integer call() throws IOException {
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
    report.write(out, spec.name());
    show(report.result(), spec.name());
    return report.result().passed() ? 0 : 1;
  }

  /** Presents a result whose page has been written under that name. */
  protected void show(Result result, String name) throws IOException {
    print(TextReport.render(result));
    print("Report: " + out.resolve(name + ".html"));
  }

  protected final void print(String text) {
    spec.commandLine().getOut().println(text);
    spec.commandLine().getOut().flush();
  }

  /** Where child servers' output goes. */
  protected final Path log() {
    return out.resolve(spec.name() + ".log");
  }

  protected final void progress(String line) {
    spec.commandLine().getErr().println(line);
    spec.commandLine().getErr().flush();
  }
}
