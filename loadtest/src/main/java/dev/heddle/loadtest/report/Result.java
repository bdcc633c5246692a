package dev.heddle.loadtest.report;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What one run found. This record is the JSON file's format. */
@JsonIgnoreProperties(value = "passed", allowGetters = true)
public record Result(
    int format,
    String command,
    String startedAt,
    Map<String, String> machine,
    List<Section> sections,
    List<Check> checks) {

  /** Goes up when a field is removed or changes its meaning. */
  public static final int FORMAT = 1;

  private static final ObjectMapper JSON = new ObjectMapper();

  @JsonProperty
  public boolean passed() {
    return checks.stream().noneMatch(check -> check.verdict() == Check.Verdict.FAILED);
  }

  public String toJson() throws IOException {
    return JSON.writerWithDefaultPrettyPrinter().writeValueAsString(this);
  }

  public static Result read(Path file) throws IOException {
    JsonNode tree = JSON.readTree(file.toFile());
    if (tree.path("format").asInt() != FORMAT) {
      throw new IOException(
          "%s has format %s, but this version reads format %d"
              .formatted(file, tree.path("format").asText("none"), FORMAT));
    }
    return JSON.treeToValue(tree, Result.class);
  }
}
