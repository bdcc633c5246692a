package dev.heddle.server.http;

import java.util.Locale;

/** Content types by file name. The JDK's table differs by version, and lacks much of the web's. */
final class MediaTypes {
  private MediaTypes() {}

  static String of(String fileName) {
    int dot = fileName.lastIndexOf('.');
    String extension = dot < 0 ? "" : fileName.substring(dot + 1).toLowerCase(Locale.ROOT);
    return switch (extension) {
      case "html", "htm" -> "text/html; charset=utf-8";
      case "js", "mjs" -> "text/javascript; charset=utf-8";
      case "css", "csv" -> "text/" + extension + "; charset=utf-8";
      case "txt", "log" -> "text/plain; charset=utf-8";
      case "md" -> "text/markdown; charset=utf-8";
      case "ics" -> "text/calendar; charset=utf-8";
      case "vtt" -> "text/vtt; charset=utf-8";
      case "json", "map" -> "application/json";
      case "webmanifest" -> "application/manifest+json";
      case "xhtml", "atom", "rss" -> "application/" + extension + "+xml";
      case "yaml", "yml" -> "application/yaml";
      case "xml", "pdf", "wasm", "zip" -> "application/" + extension;
      case "gz", "tgz" -> "application/gzip";
      case "tar" -> "application/x-tar";
      case "png", "apng", "gif", "webp", "avif", "bmp", "jpeg" -> "image/" + extension;
      case "jpg" -> "image/jpeg";
      case "svg" -> "image/svg+xml";
      case "ico" -> "image/x-icon";
      case "woff", "woff2", "ttf", "otf" -> "font/" + extension;
      case "mp4", "webm" -> "video/" + extension;
      case "ogg", "wav", "flac", "aac" -> "audio/" + extension;
      case "mp3" -> "audio/mpeg";
      case "m4a" -> "audio/mp4";
      default -> "application/octet-stream";
    };
  }
}
