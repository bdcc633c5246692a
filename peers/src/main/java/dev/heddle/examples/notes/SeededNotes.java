package dev.heddle.examples.notes;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The notes example's database, with one note, in a folder that goes when the JVM does. This class
 * is in the example's package so that every peer runs the example's own code.
 */
public final class SeededNotes {
  private final Path folder = Files.createTempDirectory("heddle-peer-notes");
  private final NoteStore store = new NoteStore(folder);

  public SeededNotes() throws IOException, SQLException {
    store.add("Buy thread");
    Runtime.getRuntime().addShutdownHook(new Thread(this::delete, "notes-shutdown"));
  }

  public Optional<?> find(long id) throws SQLException {
    return store.find(id);
  }

  private void delete() {
    store.close();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        Files.delete(file);
      }
      Files.delete(folder);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
