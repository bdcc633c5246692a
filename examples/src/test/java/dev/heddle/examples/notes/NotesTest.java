package dev.heddle.examples.notes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.heddle.examples.ChildJvm;
import dev.heddle.examples.Clients;
import dev.heddle.examples.Main;
import dev.heddle.server.Server;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NotesTest {
  @TempDir Path data;

  @Test
  @Tag("once")
  void notesOutliveTheProcess() throws Exception {
    try (ChildJvm service = new ChildJvm(Main.class, "notes", "--port=0", "--data=" + data)) {
      int port = service.port("http");
      assertThat(Clients.curl(port, "POST", "/notes", "{\"text\":\"warp\"}"))
          .isEqualTo("201 {\"id\":1,\"text\":\"warp\"}");
      assertThat(Clients.curl(port, "POST", "/notes", "{\"text\":\"weft\"}")).startsWith("201");
      assertThat(Clients.curl(port, "PUT", "/notes/2", "{\"text\":\"é'\"}")).startsWith("200");
      assertThat(Clients.curl(port, "DELETE", "/notes/1", "")).startsWith("200");
      assertThat(Clients.curl(port, "GET", "/notes/1", ""))
          .isEqualTo("404 {\"error\":\"There is no such note\"}");
      assertThat(Clients.curl(port, "POST", "/notes", "{}")).startsWith("400 {\"error\":");
      assertThat(Clients.curl(port, "GET", "/notes", ""))
          .isEqualTo("200 [{\"id\":2,\"text\":\"é'\"}]");
      service.terminate();
      service.awaitExit();
    }
    try (NoteStore store = new NoteStore(data)) {
      assertThat(store.list(0, 10)).containsExactly(new Note(2, "é'"));
    }
  }

  @Test
  void clientsThatResetInMidQueryLeaveTheDatabaseUsable() throws Exception {
    try (NoteStore store = new NoteStore(data);
        Server server = Server.builder().http(0, NoteRoutes.create(store)).start();
        Connection blocker = DriverManager.getConnection(NoteStore.url(data));
        Statement statement = blocker.createStatement()) {
      int clients = NoteStore.CONNECTIONS;
      for (int i = 0; i < clients; i++) {
        store.add("old");
      }
      // The row locks keep every query in progress for as long as the test needs.
      blocker.setAutoCommit(false);
      statement.executeUpdate("UPDATE note SET text = 'locked'");
      List<Socket> sockets = new ArrayList<>();
      for (int id = 1; id <= clients; id++) {
        sockets.add(startUpdate(server.port(), id));
      }
      await().until(() -> blockedSessions(statement) == clients);

      for (Socket socket : sockets) {
        socket.setSoLinger(true, 0);
        socket.close();
      }
      await().until(() -> server.stats().connections() == 0);
      blocker.rollback();

      await()
          .untilAsserted(
              () -> assertThat(store.list(0, clients)).allMatch(note -> note.text().equals("new")));
      assertThat(Clients.curl(server.port(), "POST", "/notes", "{\"text\":\"after\"}"))
          .startsWith("201");
    }
    try (NoteStore reopened = new NoteStore(data)) {
      assertThat(reopened.list(0, 100)).hasSize(NoteStore.CONNECTIONS + 1);
    }
  }

  private static Socket startUpdate(int port, int id) throws IOException {
    String body = "{\"text\":\"new\"}";
    String request = "PUT /notes/%d HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s";
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.getOutputStream().write(request.formatted(id, body.length(), body).getBytes(UTF_8));
    return socket;
  }

  private static int blockedSessions(Statement statement) throws SQLException {
    try (ResultSet count =
        statement.executeQuery("SELECT COUNT(BLOCKER_ID) FROM INFORMATION_SCHEMA.SESSIONS")) {
      count.next();
      return count.getInt(1);
    }
  }
}
