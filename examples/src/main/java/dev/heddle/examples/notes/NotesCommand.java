package dev.heddle.examples.notes;

import dev.heddle.server.Server;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Starts the notes service. Try {@code curl localhost:8080/notes -d '{"text":"Buy thread"}'}. */
@Command(
    name = "notes",
    description = "A JSON service at /notes, over JDBC with HikariCP and H2.",
    showDefaultValues = true)
public final class NotesCommand implements Callable<Integer> {
  @Option(names = "--port", paramLabel = "PORT", description = "0 picks a free port.")
  int port = 8080;

  @Option(names = "--data", paramLabel = "FOLDER", description = "Where the database lives.")
  Path data = Path.of("notes-data");

  @Override
  public Integer call() throws SQLException, InterruptedException {
    NoteStore store = new NoteStore(data);
    Server server = Server.builder().http(port, NoteRoutes.create(store)).start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(server, store), "notes-shutdown"));
    System.out.println("ready http=" + server.port());
    server.awaitShutdown();
    return 0;
  }

  /** The server first, so that requests in flight still have their database. */
  private static void stop(Server server, NoteStore store) {
    server.close();
    store.close();
  }
}
