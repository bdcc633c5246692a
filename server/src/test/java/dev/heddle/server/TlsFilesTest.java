package dev.heddle.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.heddle.server.testing.Certificates;
import dev.heddle.server.testing.LogCapture;
import dev.heddle.server.testing.TestServer;
import dev.heddle.server.tls.ClientAuth;
import dev.heddle.server.tls.Tls;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("once")
class TlsFilesTest {
  private static Certificates files;

  @BeforeAll
  static void makeCertificates(@TempDir Path directory) throws Exception {
    files = new Certificates(directory);
    files.issue("rsa", "rsa:2048");
  }

  @Test
  void servesEachFormOfKey() throws Exception {
    files.openssl("rsa -in rsa.key -traditional -out rsa-traditional.key");
    files.openssl("ecparam -name secp384r1 -genkey -out sec1.key");
    files.issueWith("sec1", "-key sec1.key");
    files.issue("edwards", "ed25519");
    assertThat(files.text("rsa-traditional.key")).contains("BEGIN RSA PRIVATE KEY");
    assertThat(files.text("sec1.key")).contains("BEGIN EC PARAMETERS", "BEGIN EC PRIVATE KEY");

    assertThat(nameServedFrom("rsa.pem", "rsa.key")).isEqualTo("CN=rsa");
    assertThat(nameServedFrom("rsa.pem", "rsa-traditional.key")).isEqualTo("CN=rsa");
    assertThat(nameServedFrom("sec1.pem", "sec1.key")).isEqualTo("CN=sec1");
    assertThat(nameServedFrom("edwards.pem", "edwards.key")).isEqualTo("CN=edwards");
  }

  @Test
  void readsOneFileWithCommentsAndWindowsLineEndings() throws Exception {
    String text = "Bag Attributes\n" + files.text("server.key") + "\n" + files.text("server.pem");
    Files.writeString(files.file("both.pem"), text.replace("\n", "\r\n"));
    assertThat(nameServedFrom("both.pem", "both.pem")).isEqualTo("CN=server");
  }

  @Test
  void namesWhatIsWrongWithAFile() throws Exception {
    files.openssl("pkey -in rsa.key -aes128 -passout pass:secret -out locked.key");
    files.openssl("rsa -in rsa.key -traditional -aes128 -passout pass:secret -out locked-old.key");
    Files.writeString(files.file("cut.pem"), files.text("server.pem").substring(0, 200));

    assertRefused("rsa.pem", "locked.key", "locked.key is encrypted");
    assertRefused("rsa.pem", "locked-old.key", "locked-old.key is encrypted");
    assertRefused("server.pem", "client.key", "client.key does not belong");
    assertRefused("server.pem", "rsa.key", "rsa.key does not belong");
    assertRefused("server.key", "server.pem", "server.key holds no certificate");
    assertRefused("server.pem", "server.pem", "server.pem holds no private key");
    assertRefused("cut.pem", "server.key", "cut.pem is not valid PEM");
    assertThatThrownBy(() -> files.tls("absent").build())
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContaining("absent.pem");
    assertThatThrownBy(() -> files.tls("server").clientAuth(ClientAuth.REQUIRED))
        .hasMessageContaining("authorities");
    assertThatThrownBy(() -> Tls.fromContext(SSLContext.getInstance("TLS")).build())
        .hasMessageContaining("init");
  }

  @Test
  void reloadChangesNewConnectionsOnly() throws Exception {
    install("manual", "server", "server");
    Tls tls = files.tls("manual").reloadInterval(Duration.ZERO).build();
    try (TestServer server = echo(tls);
        SSLSocket early = files.connect(server.port())) {
      early.startHandshake();
      install("manual", "rsa", "server");
      assertThatThrownBy(tls::reload).hasMessageContaining("does not belong");
      install("manual", "rsa", "rsa");
      assertThat(nameOf(server)).isEqualTo("CN=server");

      tls.reload();

      assertThat(nameOf(server)).isEqualTo("CN=rsa");
      early.getOutputStream().write(7);
      assertThat(early.getInputStream().read()).isEqualTo(7);
    }
  }

  @Test
  void picksUpRenewedFilesAndOutlivesHalfWrittenOnes() throws Exception {
    install("renewed", "server", "server");
    Tls tls = files.tls("renewed").reloadInterval(Duration.ofNanos(1)).build();
    assertThat(tls.context()).isSameAs(tls.context());
    try (LogCapture log = new LogCapture();
        TestServer server = echo(tls)) {
      install("renewed", "rsa", "server");
      assertThat(nameOf(server)).isEqualTo("CN=server");
      assertThat(log.containing("reloading failed")).hasSize(1);
      install("renewed", "rsa", "rsa");
      assertThat(nameOf(server)).isEqualTo("CN=rsa");
    }
  }

  @Test
  void withoutBouncyCastleOnlyPemFailsAndItSaysWhatToAdd() throws Exception {
    List<URL> jars = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!entry.contains("bouncycastle")) {
        jars.add(Path.of(entry).toUri().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(jars.toArray(new URL[0]), ClassLoader.getPlatformClassLoader())) {
      Class<?> tls = loader.loadClass(Tls.class.getName());
      Method build = loader.loadClass(Tls.Builder.class.getName()).getMethod("build");
      Object fromContext =
          tls.getMethod("fromContext", SSLContext.class).invoke(null, SSLContext.getDefault());
      Object fromPem =
          tls.getMethod("fromPem", Path.class, Path.class)
              .invoke(null, files.file("rsa.pem"), files.file("rsa.key"));

      assertThat(build.invoke(fromContext)).isInstanceOf(tls);
      assertThatThrownBy(() -> build.invoke(fromPem))
          .cause()
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("org.bouncycastle:bcpkix-jdk18on");
    }
  }

  private static void install(String name, String certificate, String key) throws IOException {
    Files.writeString(files.file(name + ".pem"), files.text(certificate + ".pem"));
    Files.writeString(files.file(name + ".key"), files.text(key + ".key"));
  }

  private static void assertRefused(String chain, String key, String cause) {
    assertThatThrownBy(() -> Tls.fromPem(files.file(chain), files.file(key)).build())
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(cause);
  }

  private static String nameServedFrom(String chain, String key) throws IOException {
    try (TestServer server = echo(Tls.fromPem(files.file(chain), files.file(key)).build())) {
      return nameOf(server);
    }
  }

  private static String nameOf(TestServer server) throws IOException {
    try (SSLSocket socket = files.connect(server.port())) {
      socket.startHandshake();
      return socket.getSession().getPeerPrincipal().getName();
    }
  }

  private static TestServer echo(Tls tls) {
    return TestServer.start(
        builder ->
            builder.tcp(
                ListenerOptions.onPort(0).tls(tls).build(),
                connection -> connection.inputStream().transferTo(connection.outputStream())));
  }
}
