package dev.heddle.server.admin.internal;

import dev.heddle.server.http.HttpException;

/** The dependencies that a program may leave out. */
enum OptionalLibrary {
  PROMETHEUS(
      "io.micrometer:micrometer-registry-prometheus",
      "io.micrometer.prometheusmetrics.PrometheusMeterRegistry"),
  JACKSON(
      "com.fasterxml.jackson.core:jackson-databind", "com.fasterxml.jackson.databind.ObjectMapper");

  private final String artifact;
  private final boolean present;

  OptionalLibrary(String artifact, String className) {
    this.artifact = artifact;
    this.present =
        OptionalLibrary.class.getResource("/" + className.replace('.', '/') + ".class") != null;
  }

  boolean isPresent() {
    return present;
  }

  HttpException missing(String feature) {
    return new HttpException(501, feature + " needs " + artifact + " on the class path");
  }
}
