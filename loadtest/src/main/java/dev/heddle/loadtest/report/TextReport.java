package dev.heddle.loadtest.report;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Renders a result for the terminal. */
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
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        widths[column] = Math.max(widths[column], row.get(column).length());
      }
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        String cell = row.get(column);
        String padding = " ".repeat(widths[column] - cell.length());
        line.append("  ").append(column == 0 ? cell + padding : padding + cell);
      }
      text.append(line.toString().stripTrailing()).append('\n');
    }
  }
}
