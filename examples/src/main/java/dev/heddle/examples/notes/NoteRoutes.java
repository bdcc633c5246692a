package dev.heddle.examples.notes;

import dev.heddle.server.http.HttpException;
import dev.heddle.server.http.Middleware;
import dev.heddle.server.http.Request;
import dev.heddle.server.http.Response;
import dev.heddle.server.http.RouteOptions;
import dev.heddle.server.http.Router;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The JSON API of the notes service. */
final class NoteRoutes {
  /** Optional: without it, the scheduler finds out after the first few requests. */
  private static final RouteOptions JDBC = RouteOptions.DEFAULT.withBlocking(true);

  private static final int MAX_PAGE = 1000;

  record Draft(@Nullable String text) {}

  record Problem(@Nullable String error) {}

  private final NoteStore store;

  private NoteRoutes(NoteStore store) {
    this.store = store;
  }

  static Router create(NoteStore store) {
    NoteRoutes notes = new NoteRoutes(store);
    return Router.builder()
        .use(Middleware.requestId())
        .get("/notes", JDBC, notes::list)
        .post("/notes", JDBC, notes::add)
        .get("/notes/{id}", JDBC, request -> found(store.find(request.longParam("id"))))
        .put(
            "/notes/{id}",
            JDBC,
            request -> found(store.replace(request.longParam("id"), text(request))))
        .delete("/notes/{id}", JDBC, request -> found(store.remove(request.longParam("id"))))
        .exception(
            SQLTransientException.class, (request, e) -> problem(503, "The database is busy"))
        .exception(HttpException.class, (request, e) -> problem(e.status(), e.getMessage()))
        .build();
  }

  private Response list(Request request) throws SQLException {
    int limit = request.query().getInt("limit", 100);
    if (limit < 1 || limit > MAX_PAGE) {
      throw new HttpException(400, "The query parameter \"limit\" is not from 1 to " + MAX_PAGE);
    }
    return Response.json(store.list(request.query().getLong("after", 0), limit));
  }

  private Response add(Request request) throws IOException, SQLException {
    Note note = store.add(text(request));
    return Response.json(note).withStatus(201).withHeader("Location", "/notes/" + note.id());
  }

  private static String text(Request request) throws IOException {
    String text = request.body().json(Draft.class).text();
    if (text == null || text.length() > NoteStore.MAX_TEXT) {
      throw new HttpException(
          400, "Give a \"text\" of at most " + NoteStore.MAX_TEXT + " characters");
    }
    return text;
  }

  private static Response found(Optional<Note> note) {
    return Response.json(note.orElseThrow(() -> new HttpException(404, "There is no such note")));
  }

  private static Response problem(int status, @Nullable String message) {
    return Response.json(new Problem(message)).withStatus(status);
  }
}
