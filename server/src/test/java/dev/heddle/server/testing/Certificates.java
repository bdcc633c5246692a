package dev.heddle.server.testing;

import dev.heddle.server.tls.ClientAuth;
import dev.heddle.server.tls.Tls;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/**
 * Certificates that openssl makes for a test: a {@code root}, an {@code intermediate}, and from
 * that a {@code server} and a {@code client}. Each has a {@code .pem} and a {@code .key}.
 */
public final class Certificates {
  public static final String EC = "ec -pkeyopt ec_paramgen_curve:P-256";

  private final Path directory;

  public Certificates(Path directory) throws Exception {
    this.directory = directory;
    openssl("req -x509 -nodes -newkey " + EC + " -subj /CN=root -keyout root.key -out root.pem");
    sign("intermediate", "-newkey " + EC + " -keyout intermediate.key", "root", "CA:TRUE");
    issue("server", EC);
    issue("client", EC);
  }

  /** Makes a key, and a chain for localhost that leads to the root. */
  public void issue(String name, String keyType) throws Exception {
    issueWith(name, "-newkey " + keyType + " -keyout " + name + ".key");
  }

  public void issueWith(String name, String keyOptions) throws Exception {
    sign(name, keyOptions, "intermediate", "CA:FALSE");
    Files.writeString(file(name + ".pem"), text(name + ".pem") + text("intermediate.pem"));
  }

  private void sign(String name, String keyOptions, String issuer, String constraint)
      throws Exception {
    openssl(
        ("req -x509 -nodes %s -subj /CN=%s -out %s.pem -CA %s.pem -CAkey %s.key"
                + " -addext basicConstraints=critical,%s"
                + " -addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1")
            .formatted(keyOptions, name, name, issuer, issuer, constraint));
  }

  public void openssl(String arguments) throws Exception {
    Programs.run(directory, "openssl " + arguments);
  }

  public Path file(String name) {
    return directory.resolve(name);
  }

  public String text(String name) throws IOException {
    return Files.readString(file(name));
  }

  public Tls.Builder tls(String name) {
    return Tls.fromPem(file(name + ".pem"), file(name + ".key"));
  }

  /** A context that trusts the root, and presents this certificate if its issuer is asked for. */
  public SSLContext context(String name) {
    return tls(name).clientAuth(ClientAuth.OPTIONAL, file("root.pem")).build().context();
  }

  /** Connects as {@code client}, and leaves the handshake to the first read or write. */
  public SSLSocket connect(int port) throws IOException {
    return connect(port, "client");
  }

  public SSLSocket connect(int port, String name) throws IOException {
    SSLSocket socket =
        (SSLSocket)
            context(name).getSocketFactory().createSocket(InetAddress.getLoopbackAddress(), port);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) Eventually.PATIENCE.toMillis());
    return socket;
  }
}
