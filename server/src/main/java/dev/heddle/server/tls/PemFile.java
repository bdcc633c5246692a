package dev.heddle.server.tls;

import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMException;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;

/** The certificates and keys in one PEM file. */
final class PemFile {
  private final Path path;
  private final List<Object> blocks = new ArrayList<>();

  PemFile(Path path) {
    this.path = path;
    String text;
    try {
      text = Files.readString(path, StandardCharsets.ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the PEM file " + path + ": " + e, e);
    }
    try (PEMParser parser = new PEMParser(new StringReader(text))) {
      for (Object block; (block = parser.readObject()) != null; ) {
        blocks.add(block);
      }
    } catch (IOException | RuntimeException e) {
      throw new IllegalArgumentException(path + " is not valid PEM: " + e.getMessage(), e);
    }
  }

  /** Returns at least one certificate, in the file's order. */
  List<X509Certificate> certificates() throws CertificateException {
    List<X509Certificate> found = new ArrayList<>();
    for (Object block : blocks) {
      if (block instanceof X509CertificateHolder certificate) {
        found.add(new JcaX509CertificateConverter().getCertificate(certificate));
      }
    }
    if (found.isEmpty()) {
      throw new IllegalArgumentException(
          path + " holds no certificate: expected a block that starts with BEGIN CERTIFICATE");
    }
    return found;
  }

  PrivateKey privateKey() {
    for (Object block : blocks) {
      if (block instanceof PrivateKeyInfo key) {
        return convert(key);
      } else if (block instanceof PEMKeyPair traditional) {
        return convert(traditional.getPrivateKeyInfo());
      } else if (block instanceof PKCS8EncryptedPrivateKeyInfo
          || block instanceof PEMEncryptedKeyPair) {
        throw new IllegalArgumentException(
            "The key in %s is encrypted. Decrypt it with `openssl pkey -in %s -out plain.pem`, or use an SSLContext"
                .formatted(path, path));
      }
    }
    throw new IllegalArgumentException(
        path + " holds no private key: expected a block that starts with BEGIN PRIVATE KEY");
  }

  private PrivateKey convert(PrivateKeyInfo key) {
    try {
      return new JcaPEMKeyConverter().getPrivateKey(key);
    } catch (PEMException e) {
      throw new IllegalArgumentException(
          "Java cannot use the key in " + path + ": " + e.getMessage(), e);
    }
  }
}
