package dev.heddle.server;

import static dev.heddle.server.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.server.http.Response;
import dev.heddle.server.http.Router;
import dev.heddle.server.http.StaticFiles;
import dev.heddle.server.testing.Background;
import dev.heddle.server.testing.Certificates;
import dev.heddle.server.testing.Gate;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.Plateau;
import dev.heddle.server.testing.Programs;
import dev.heddle.server.testing.RawClient;
import dev.heddle.server.testing.SampleRoutes;
import dev.heddle.server.testing.TestServer;
import dev.heddle.server.tls.ClientAuth;
import dev.heddle.server.tls.Tls;
import dev.heddle.server.tls.TlsSession;
import java.io.IOException;
import java.lang.ref.Reference;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.X509ExtendedKeyManager;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
  @TempDir static Path directory;
  private static Certificates files;
  private static ListenerOptions secure;

  @BeforeAll
  static void makeCertificates() throws Exception {
    files = new Certificates(directory);
    secure = options(files.tls("server"));
  }

  @Tag("once")
  @ParameterizedTest
  @ValueSource(strings = {"--tlsv1.3 --http1.1", "--tls-max 1.2 --http1.1", "--http1.0", "--http2"})
  void curlUploadsAndFetchesAFile(String flags) throws Exception {
    byte[] content = SampleRoutes.pattern(700_001);
    Path file = Files.write(directory.resolve("file.bin"), content);
    Router routes =
        SampleRoutes.builder().get("/file", request -> StaticFiles.file(request, file)).build();
    try (TestServer server = TestServer.start(builder -> builder.http(secure, routes))) {
      String site = flags + " --cacert root.pem https://localhost:" + server.port();
      assertThat(Programs.curl(directory, site + "/length --data-binary @file.bin"))
          .isEqualTo("700001");
      Programs.curl(directory, site + "/file -o fetched.bin");
      assertThat(Files.readAllBytes(directory.resolve("fetched.bin"))).isEqualTo(content);
    }
  }

  @Test
  void theJdksClientChoosesHttp2AndSharesOneConnection() throws Exception {
    HttpClient client = HttpClient.newBuilder().sslContext(files.context("client")).build();
    byte[] body = SampleRoutes.pattern(200_000);
    try (TestServer server =
        TestServer.start(builder -> builder.http(secure, SampleRoutes.build()))) {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create("https://localhost:" + server.port() + "/echo"))
              .POST(BodyPublishers.ofByteArray(body))
              .build();
      assertThat(client.send(request, BodyHandlers.discarding()).version())
          .isEqualTo(HttpClient.Version.HTTP_2);
      List<CompletableFuture<HttpResponse<byte[]>>> replies =
          Stream.generate(() -> client.sendAsync(request, BodyHandlers.ofByteArray()))
              .limit(8)
              .toList();
      for (CompletableFuture<HttpResponse<byte[]>> reply : replies) {
        assertThat(reply.get().body()).isEqualTo(body);
      }
      assertThat(server.server().stats().acceptedConnections()).isEqualTo(1);
    }
    Reference.reachabilityFence(client);
  }

  @Test
  @Tag("once")
  void theHandshakeMayFollowAProxyHeader() throws Exception {
    ListenerOptions options =
        ListenerOptions.onPort(0)
            .tls(files.tls("server").build())
            .proxyProtocol(TrustedProxies.of("127.0.0.1"))
            .build();
    Router routes = Router.builder().get("/", request -> Response.text(request.protocol())).build();
    try (TestServer server = TestServer.start(builder -> builder.http(options, routes))) {
      String site = "--haproxy-protocol --cacert root.pem https://127.0.0.1:" + server.port();
      assertThat(Programs.curl(directory, site)).isEqualTo("HTTP/2.0");
    }
  }

  @Test
  void eitherSideMayEndItsOutputFirst() throws Exception {
    CompletableFuture<String> heard = new CompletableFuture<>();
    TcpHandler handler =
        connection -> {
          if (connection.read() == 'r') {
            connection.write(connection.inputStream().readAllBytes());
          } else {
            connection.shutdownOutput();
            heard.complete(connection.readLine(100));
          }
        };
    try (TestServer server = TestServer.start(builder -> builder.tcp(secure, handler));
        SSLSocket first = files.connect(server.port());
        SSLSocket second = files.connect(server.port())) {
      first.getOutputStream().write("rhello".getBytes(UTF_8));
      first.shutdownOutput();
      assertThat(first.getInputStream().readAllBytes()).asString(UTF_8).isEqualTo("hello");

      second.getOutputStream().write('w');
      assertThat(second.getInputStream().read()).isEqualTo(-1);
      second.getOutputStream().write("still here\n".getBytes(UTF_8));
      assertThat(heard.get()).isEqualTo("still here");
    }
  }

  @Test
  void aClientThatDoesNotReadStopsBothDirections() throws Exception {
    byte[] piece = SampleRoutes.pattern(64 << 10);
    int pieces = 200;
    AtomicLong sent = new AtomicLong();
    try (TestServer server = TestServer.start(builder -> builder.tcp(secure, TlsTest::echo));
        SSLSocket client = files.connect(server.port())) {
      client.setSendBufferSize(64 << 10);
      client.startHandshake();
      Background writer =
          Background.run(
              () -> {
                for (; sent.get() < pieces; sent.incrementAndGet()) {
                  client.getOutputStream().write(piece);
                }
              });
      assertThat(Plateau.of(sent::get)).isLessThan(pieces);
      for (int i = 0; i < pieces; i++) {
        assertThat(client.getInputStream().readNBytes(piece.length)).isEqualTo(piece);
      }
      writer.join();
    }
  }

  @Test
  @Tag("once")
  void updatesKeysButDoesNotRenegotiate() throws Exception {
    try (TestServer server = TestServer.start(builder -> builder.tcp(secure, TlsTest::echo));
        SSLSocket modern = files.connect(server.port());
        SSLSocket old = files.connect(server.port())) {
      for (int i = 0; i < 3; i++) {
        modern.startHandshake(); // After the first, a key update.
        assertThat(roundTrip(modern)).isEqualTo(1);
      }
      old.setEnabledProtocols(new String[] {"TLSv1.2"});
      assertThat(roundTrip(old)).isEqualTo(1);
      old.startHandshake();
      assertThatThrownBy(() -> roundTrip(old)).isInstanceOf(IOException.class);
    }
  }

  @Test
  @Tag("once")
  void handlersSeeClientCertificates() throws Exception {
    Path root = files.file("root.pem");
    Router routes =
        Router.builder()
            .get("/", request -> Response.text(subject(request.tls().orElseThrow())))
            .build();
    try (TestServer server =
            TestServer.start(
                builder ->
                    builder
                        .http(
                            options(files.tls("server").clientAuth(ClientAuth.OPTIONAL, root)),
                            routes)
                        .tcp(
                            options(files.tls("server").clientAuth(ClientAuth.REQUIRED, root)),
                            connection ->
                                connection.write(subject(connection.tls().orElseThrow()))));
        SSLSocket client = files.connect(server.server().port("tcp"))) {
      assertThat(client.getInputStream().readAllBytes()).asString(UTF_8).isEqualTo("CN=client");

      String optional = "--cacert root.pem https://localhost:" + server.port();
      assertThat(Programs.curl(directory, optional)).isEqualTo("nobody");
      assertThat(Programs.curl(directory, optional + " --cert client.pem --key client.key"))
          .isEqualTo("CN=client");

      files.openssl("req -x509 -key client.key -subj /CN=stranger -out stranger.pem");
      assertThatThrownBy(
              () -> Programs.curl(directory, optional + " --cert stranger.pem --key client.key"))
          .hasMessageContaining("alert");
      String required = "--cacert root.pem https://localhost:" + server.server().port("tcp");
      assertThatThrownBy(() -> Programs.curl(directory, required)).hasMessageContaining("alert");
    }
  }

  @Test
  @Tag("once")
  void dropsClientsThatStallOrDoNotSpeakTls() throws Exception {
    Limits limits = Limits.builder().tlsHandshakeTimeout(Duration.ofMillis(100)).build();
    try (LogCapture log = new LogCapture();
        TestServer server =
            TestServer.start(builder -> builder.limits(limits).tcp(secure, TlsTest::echo))) {
      RawClient silent = server.connect();
      RawClient stalled = server.connect().send(new byte[] {22, 3, 1, 2, 0, 1});
      assertThat(server.connect().get("/").input().read()).as("an alert").isIn(21, -1);
      silent.assertDropped();
      stalled.assertDropped();
      assertThat(log.errors()).isEmpty();
    }
  }

  @Test
  @Tag("once")
  void aKeyManagerThatBlocksHoldsUpNeitherTheLoopNorTheTimeout() throws Exception {
    Gate gate = new Gate();
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(new KeyManager[] {new SlowKeyManager(gate)}, null, null);
    Limits limits = Limits.builder().tlsHandshakeTimeout(Duration.ofMillis(500)).build();
    try (TestServer server =
            TestServer.start(
                builder ->
                    builder
                        .limits(limits)
                        .http(0, SampleRoutes.build())
                        .tcp(options(Tls.fromContext(context)), TlsTest::echo));
        SSLSocket client = files.connect(server.server().port("tcp"))) {
      assertThatThrownBy(client::startHandshake).isInstanceOf(IOException.class);
      gate.awaitArrivals(1);
      assertThat(server.get("/plaintext")).hasToString(SampleRoutes.HELLO);
      eventually().until(() -> server.server().stats().connections() == 0);
      gate.open();
    }
  }

  private static int roundTrip(SSLSocket socket) throws IOException {
    socket.getOutputStream().write(1);
    return socket.getInputStream().readNBytes(1)[0];
  }

  private static void echo(Connection connection) throws IOException {
    connection.inputStream().transferTo(connection.outputStream());
  }

  private static String subject(TlsSession session) {
    return session.peerCertificates().stream()
        .findFirst()
        .map(certificate -> certificate.getSubjectX500Principal().getName())
        .orElse("nobody");
  }

  private static ListenerOptions options(Tls.Builder tls) {
    return ListenerOptions.onPort(0).tls(tls.build()).build();
  }

  /** Has no key, and takes its time to say so. */
  private static final class SlowKeyManager extends X509ExtendedKeyManager {
    private final Gate gate;

    SlowKeyManager(Gate gate) {
      this.gate = gate;
    }

    @Override
    public String chooseEngineServerAlias(String type, Principal[] issuers, SSLEngine engine) {
      try {
        gate.block();
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
      return null;
    }

    @Override
    public String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
      return null;
    }

    @Override
    public String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
      return null;
    }

    @Override
    public String[] getServerAliases(String type, Principal[] issuers) {
      return null;
    }

    @Override
    public String[] getClientAliases(String type, Principal[] issuers) {
      return null;
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
      return null;
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
      return null;
    }
  }
}
