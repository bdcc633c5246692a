package dev.heddle.examples.notes;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Notes in a file-backed H2 database: plain blocking JDBC that knows nothing of Heddle.
 *
 * <p>When a client goes away its handler is cancelled but not interrupted, so a query in progress
 * ends normally and the database's file stays open. That is also why queries need their own
 * timeout.
 */
final class NoteStore implements AutoCloseable {
  static final int MAX_TEXT = 10_000;
  static final int CONNECTIONS = 10;

  private final HikariDataSource pool;

  NoteStore(Path folder) throws SQLException {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url(folder));
    config.setMaximumPoolSize(CONNECTIONS);
    config.setConnectionTimeout(5_000);
    pool = new HikariDataSource(config);
    try (Connection connection = pool.getConnection();
        PreparedStatement create =
            connection.prepareStatement(
                "CREATE TABLE IF NOT EXISTS note (id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,"
                    + (" text VARCHAR(" + MAX_TEXT + ") NOT NULL)"))) {
      create.execute();
    } catch (SQLException e) {
      pool.close();
      throw e;
    }
  }

  /** H2's own shutdown hook is off, since it would close the database under requests in flight. */
  static String url(Path folder) {
    return "jdbc:h2:file:"
        + folder.toAbsolutePath().resolve("notes")
        + ";DB_CLOSE_ON_EXIT=FALSE;LOCK_TIMEOUT=10000;QUERY_TIMEOUT=10000";
  }

  Note add(String text) throws SQLException {
    return query("SELECT id, text FROM FINAL TABLE (INSERT INTO note (text) VALUES (?))", text)
        .get(0);
  }

  Optional<Note> find(long id) throws SQLException {
    return query("SELECT id, text FROM note WHERE id = ?", id).stream().findFirst();
  }

  List<Note> list(long afterId, int limit) throws SQLException {
    return query("SELECT id, text FROM note WHERE id > ? ORDER BY id LIMIT ?", afterId, limit);
  }

  Optional<Note> replace(long id, String text) throws SQLException {
    String sql = "SELECT id, text FROM FINAL TABLE (UPDATE note SET text = ? WHERE id = ?)";
    return query(sql, text, id).stream().findFirst();
  }

  Optional<Note> remove(long id) throws SQLException {
    return query("SELECT id, text FROM OLD TABLE (DELETE FROM note WHERE id = ?)", id).stream()
        .findFirst();
  }

  private List<Note> query(String sql, Object... arguments) throws SQLException {
    try (Connection connection = pool.getConnection();
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < arguments.length; i++) {
        statement.setObject(i + 1, arguments[i]);
      }
      List<Note> notes = new ArrayList<>();
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          notes.add(new Note(rows.getLong("id"), rows.getString("text")));
        }
      }
      return notes;
    }
  }

  @Override
  public void close() {
    pool.close();
  }
}
