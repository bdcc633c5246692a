package dev.heddle.loadtest.report;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Renders a result for the terminal, as plain text or as Markdown. */
public final class TextReport {
  private TextReport() {}

  public static String render(Result result) {
    StringBuilder text = new StringBuilder();
    for (Section section : result.sections()) {
      text.append('\n').append(section.title()).append('\n');
      section.notes().forEach(note -> text.append("  ").append(note).append('\n'));
      if (!section.measurements().isEmpty()) {
        appendAligned(text.append('\n'), table(section));
      }
    }
    text.append('\n');
    for (Check check : result.checks()) {
      text.append("%-8s %s: %s\n".formatted(check.verdict(), check.target(), check.found()));
    }
    return text.toString();
  }

  public static String markdown(Result result) {
    StringBuilder text = new StringBuilder();
    for (Section section : result.sections()) {
      text.append("\n### ").append(escaped(section.title())).append('\n');
      section.notes().forEach(note -> text.append('\n').append(escaped(note)).append('\n'));
      if (!section.measurements().isEmpty()) {
        appendMarkdown(text, table(section), true);
      }
    }
    if (!result.checks().isEmpty()) {
      List<List<String>> rows = new ArrayList<>(List.of(List.of("Verdict", "Target", "Found")));
      result.checks().forEach(c -> rows.add(List.of(c.verdict().name(), c.target(), c.found())));
      appendMarkdown(text.append("\n### Targets\n"), rows, false);
    }
    return text.toString();
  }

  private static List<List<String>> table(Section section) {
    List<String> metrics = distinct(section, Measurement::metric);
    List<List<String>> rows = new ArrayList<>();
    rows.add(row("", metrics, metric -> metric));
    for (String subject : distinct(section, Measurement::subject)) {
      rows.add(
          row(
              subject,
              metrics,
              metric -> section.find(subject, metric).map(Measurement::text).orElse("")));
    }
    return rows;
  }

  private static List<String> distinct(Section section, Function<Measurement, String> key) {
    return section.measurements().stream().map(key).distinct().toList();
  }

  private static List<String> row(
      String head, List<String> metrics, Function<String, String> cell) {
    List<String> row = new ArrayList<>(List.of(head));
    metrics.forEach(metric -> row.add(cell.apply(metric)));
    return row;
  }

  private static void appendAligned(StringBuilder text, List<List<String>> rows) {
    for (List<String> row : padded(rows, true)) {
      text.append(("  " + String.join("  ", row)).stripTrailing()).append('\n');
    }
  }

  private static void appendMarkdown(StringBuilder text, List<List<String>> rows, boolean figures) {
    List<List<String>> lines = new ArrayList<>();
    rows.forEach(row -> lines.add(row.stream().map(TextReport::escaped).toList()));
    lines.add(
        1,
        row("---", rows.get(0).subList(1, rows.get(0).size()), unused -> figures ? "--:" : "---"));
    text.append('\n');
    for (List<String> line : padded(lines, figures)) {
      text.append("| ").append(String.join(" | ", line)).append(" |\n");
    }
  }

  private static String escaped(String text) {
    return text.replaceAll("[\\\\|<*_`\\[]", "\\\\$0").replaceAll("\\p{Cntrl}", " ");
  }

  /** Gives a column's cells one width. Figures go to the right, after their row's name. */
  private static List<List<String>> padded(List<List<String>> rows, boolean figures) {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        widths[column] = Math.max(widths[column], row.get(column).length());
      }
    }
    List<List<String>> padded = new ArrayList<>();
    for (List<String> row : rows) {
      List<String> cells = new ArrayList<>();
      for (int column = 0; column < widths.length; column++) {
        String cell = row.get(column);
        String padding = " ".repeat(widths[column] - cell.length());
        cells.add(figures && column > 0 ? padding + cell : cell + padding);
      }
      padded.add(cells);
    }
    return padded;
  }
}
