package dev.heddle.loadtest.compare;

import dev.heddle.loadtest.report.Measurement;
import dev.heddle.loadtest.report.Report;
import dev.heddle.loadtest.report.Result;
import dev.heddle.loadtest.report.Section;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** What changed from one result to another. */
final class Difference {
  /** With fewer rounds, two ranges often miss each other by chance. */
  private static final int ENOUGH_ROUNDS = 5;

  private static final List<String> DIAGNOSTIC =
      List.of(Metric.SERVER_SHARE, Metric.CLIENT_SHARE, Metric.COMPILER_SHARE, Metric.STOLEN);

  private Difference() {}

  /** Throws IllegalArgumentException if the two have no figure in common. */
  static Result between(Result old, Result recent, String command) {
    Report report = new Report(command, false);
    Section runs = report.section("Runs");
    runs.note("Old: %s, %s, %s".formatted(old.command(), old.startedAt(), old.machine()));
    runs.note("New: %s, %s, %s".formatted(recent.command(), recent.startedAt(), recent.machine()));
    runs.note(
        "Each figure is the new median divided by the old. A change is spelled out where the ranges"
            + " of at least %d rounds do not overlap.".formatted(ENOUGH_ROUNDS));
    for (Section now : recent.sections()) {
      Optional<Section> before = old.section(now.title());
      if (before.isEmpty()) {
        runs.note("Only in the new run: " + now.title());
      } else if (!now.measurements().isEmpty()) {
        compare(before.get(), now, report.section(now.title() + ", new / old"));
      }
    }
    old.sections().stream()
        .filter(section -> recent.section(section.title()).isEmpty())
        .forEach(section -> runs.note("Only in the old run: " + section.title()));
    if (report.result().sections().stream().allMatch(each -> each.measurements().isEmpty())) {
      throw new IllegalArgumentException("the two results have no figure in common");
    }
    return report.result();
  }

  private static void compare(Section before, Section now, Section changes) {
    before.notes().stream()
        .filter(note -> !now.notes().contains(note))
        .forEach(note -> changes.note("Old: " + note));
    now.notes().stream()
        .filter(note -> !before.notes().contains(note))
        .forEach(note -> changes.note("New: " + note));
    for (Measurement recent : now.measurements()) {
      if (!DIAGNOSTIC.contains(recent.metric())) {
        before
            .find(recent.subject(), recent.metric())
            .ifPresent(old -> compare(old, recent, changes));
      }
    }
  }

  private static void compare(Measurement old, Measurement recent, Section changes) {
    if (old.median() != 0) {
      changes.add(recent.subject(), recent.metric(), recent.median() / old.median());
    }
    if (Math.min(old.samples().size(), recent.samples().size()) >= ENOUGH_ROUNDS
        && (isBelow(old, recent) || isBelow(recent, old))) {
      changes.note(
          "%s, %s: was %s, is %s"
              .formatted(recent.subject(), recent.metric(), old.text(), recent.text()));
    }
  }

  private static boolean isBelow(Measurement lower, Measurement higher) {
    return Collections.max(lower.samples()) < Collections.min(higher.samples());
  }
}
