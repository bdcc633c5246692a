package dev.heddle.loadtest.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("once")
class ReportTest {
  @TempDir Path folder;

  private final Report report = new Report("loadtest example", true);

  @Test
  void showsMediansWithTheirRangeAndRatiosByRound() {
    Section section = report.section("Speed");
    List.of(3000.0, 1000.0, 2000.0).forEach(sample -> section.add("ours", "per s", sample));
    List.of(4000.0, 4000.0, 2000.0).forEach(sample -> section.add("theirs", "per s", sample));

    assertThat(section.ratio("ours", "theirs", "per s")).isEqualTo(0.5);
    assertThat(TextReport.render(report.result()))
        .containsPattern("ours +2,000 \\(1,000 to 3,000\\)")
        .containsPattern("ours / theirs, by round +0.75 \\(0.25 to 1\\)");
  }

  @Test
  void theJsonReadsBackAsItWasWritten() throws Exception {
    Section section = report.section("Memory");
    section.note("A note");
    section.add("server", "MiB", 12.5);
    section
        .add(Chart.of("Chart", "connections", "MiB", new Chart.Limit("cap", 20)))
        .add("server", List.of(new Chart.Point(1, 2)));
    report.check("Small", false, "12.5 MiB");

    report.write(folder, "run");

    assertThat(Result.read(folder.resolve("run.json"))).isEqualTo(report.result());
    assertThat(folder.resolve("run.json"))
        .content()
        .contains("\"format\" : 1", "\"passed\" : false", "\"median\" : 12.5");
  }

  @Test
  void refusesAnotherFormat() throws Exception {
    Path file = Files.writeString(folder.resolve("later.json"), "{\"format\": 2}");

    assertThatIOException().isThrownBy(() -> Result.read(file)).withMessageContaining("format 2");
  }

  @Test
  void aBriefRunFailsOnCorrectnessButNotOnSpeed() {
    Report brief = new Report("loadtest example --quick", false);
    brief.checkSpeed("Fast", false, "slow");
    report.checkSpeed("Fast", false, "slow");

    assertThat(report.result().passed()).isFalse();
    assertThat(brief.result().passed()).isTrue();
    brief.check("Right", false, "wrong");
    assertThat(brief.result().passed()).isFalse();
  }

  @Test
  void thePageHoldsItsScriptsAndKeepsTextAsText() throws Exception {
    report.section("</script><img src=x> /*library*/");

    String page = HtmlReport.render(report.result());

    assertThat(page.split("</script>", -1)).hasSize(4);
    assertThat(page.contains("\\u003c/script>\\u003cimg src=x> /*library*/")).isTrue();
    assertThat(page.contains("Apache Software Foundation")).as("the chart library").isTrue();
    assertThat(page.contains("<script src") || page.contains("<link")).isFalse();
  }
}
