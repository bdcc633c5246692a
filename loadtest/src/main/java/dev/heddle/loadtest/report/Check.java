package dev.heddle.loadtest.report;

/** Something that should hold, and what was found. */
public record Check(String target, String found, Verdict verdict) {

  public enum Verdict {
    PASSED,
    FAILED,
    /** A speed target in a run too short to tell. */
    UNJUDGED
  }
}
