package dev.heddle.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.http.StaticFiles;
import dev.heddle.server.testing.Programs;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("once")
class ListenerKindsTest {
  @TempDir Path directory;

  private final Router routes =
      Router.builder()
          .get(
              "/peer", request -> Response.text(request.remoteAddress().getClass().getSimpleName()))
          .get("/file", request -> StaticFiles.file(request, directory.resolve("file")))
          .build();

  @Test
  void listensOnIpv6() throws Exception {
    assumeTrue(NetworkInterface.getByInetAddress(InetAddress.getByName("::1")) != null);
    ListenerOptions options = ListenerOptions.onPort(0).host("[::1]").build();
    try (TestServer server = TestServer.start(builder -> builder.http(options, routes))) {
      assertThat(Programs.curl(directory, "-g http://[::1]:" + server.port() + "/peer"))
          .isEqualTo("InetSocketAddress");
    }
  }

  @Test
  void replacesAStaleSocketAndRemovesItsOwn() throws Exception {
    Path file = directory.resolve("http.sock");
    try (ServerSocketChannel dead = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      dead.bind(UnixDomainSocketAddress.of(file));
    }
    byte[] content = SampleRoutes.pattern(1_000_000);
    Files.write(directory.resolve("file"), content);
    try (TestServer server = serve(file)) {
      assertThat(server.server().address("http")).isEqualTo(UnixDomainSocketAddress.of(file));
      assertThatThrownBy(server::port).hasMessageContaining("no port");
      for (String version : new String[] {"--http1.1", "--http2-prior-knowledge"}) {
        String site = version + " --unix-socket http.sock http://test";
        assertThat(Programs.curl(directory, site + "/peer")).isEqualTo("UnixDomainSocketAddress");
        Programs.curl(directory, site + "/file -o fetched");
        assertThat(Files.readAllBytes(directory.resolve("fetched"))).isEqualTo(content);
      }
    }
    assertThat(file).doesNotExist();
  }

  @Test
  void leavesALiveSocketAndOtherFilesAlone() throws Exception {
    Path notes = Files.writeString(directory.resolve("notes"), "precious");
    assertThatThrownBy(() -> serve(notes))
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContaining("not a socket");
    assertThat(notes).hasContent("precious");
    assertThatThrownBy(() -> serve(directory.resolve("no/folder")))
        .hasMessageContaining("folder that exists");
    assertThatThrownBy(() -> serve(Path.of("x".repeat(107)))).hasMessageContaining("106");

    Path file = directory.resolve("http.sock");
    try (TestServer first = serve(file)) {
      assertThatThrownBy(() -> serve(file)).hasMessageContaining("Another server");
      Programs.curl(directory, "--unix-socket http.sock http://test/peer");
      assertThat(first.server().stats().requests()).isEqualTo(1);
    }
  }

  @Test
  void aUnixSocketCanBeHalfClosed() throws Exception {
    ListenerOptions options = ListenerOptions.onUnixSocket(directory.resolve("tcp.sock")).build();
    TcpHandler handler =
        connection -> {
          connection.write(connection.inputStream().readAllBytes());
          connection.write(" at " + connection.localAddress());
        };
    try (TestServer server = TestServer.start(builder -> builder.tcp(options, handler));
        SocketChannel client = SocketChannel.open(server.server().address("tcp"))) {
      client.write(UTF_8.encode("hello"));
      client.shutdownOutput();
      assertThat(Channels.newInputStream(client).readAllBytes())
          .asString(UTF_8)
          .isEqualTo("hello at " + options.address());
    }
  }

  @Test
  void nioServesUnixSocketsToo() throws Exception {
    Programs.run(
        directory,
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Dio.netty.transport.noNative=true",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            getClass().getName()));
  }

  /** Runs the tests of Unix sockets, but for half-close, which Netty's NIO channel lacks. */
  public static void main(String[] arguments) throws Exception {
    ListenerKindsTest test = new ListenerKindsTest();
    test.directory = Path.of("").toAbsolutePath();
    test.replacesAStaleSocketAndRemovesItsOwn();
    test.leavesALiveSocketAndOtherFilesAlone();
  }

  private TestServer serve(Path file) {
    return TestServer.start(
        builder -> builder.http(ListenerOptions.onUnixSocket(file).build(), routes));
  }
}
