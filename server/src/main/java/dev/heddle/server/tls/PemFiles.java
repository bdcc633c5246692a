package dev.heddle.server.tls;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes contexts from a server's PEM files. */
record PemFiles(Path chainFile, Path keyFile, @Nullable Path authoritiesFile) {
  private static final Logger LOG = LoggerFactory.getLogger(Tls.class);

  private record Contents(
      List<X509Certificate> chain, PrivateKey key, List<X509Certificate> authorities) {}

  PemFiles {
    Objects.requireNonNull(chainFile, "certificateChain");
    Objects.requireNonNull(keyFile, "privateKey");
  }

  PemFiles trusting(Path authorities) {
    return new PemFiles(chainFile, keyFile, authorities);
  }

  /** Unchanged files give the same context again, so that its sessions can still be resumed. */
  Supplier<SSLContext> contexts() {
    return new Supplier<>() {
      private @Nullable Contents loaded;
      private @Nullable SSLContext context;

      @Override
      public SSLContext get() {
        try {
          Contents contents = read();
          if (context == null || !contents.equals(loaded)) {
            check(contents);
            context = newContext(contents);
            loaded = contents;
          }
          return context;
        } catch (GeneralSecurityException | IOException e) {
          throw new IllegalArgumentException(
              "Cannot use " + chainFile + " and " + keyFile + " for TLS: " + e.getMessage(), e);
        }
      }
    };
  }

  private Contents read() throws GeneralSecurityException {
    try {
      return new Contents(
          new PemFile(chainFile).certificates(),
          new PemFile(keyFile).privateKey(),
          authoritiesFile == null ? List.of() : new PemFile(authoritiesFile).certificates());
    } catch (NoClassDefFoundError e) {
      throw new IllegalStateException(
          "Reading PEM files needs org.bouncycastle:bcpkix-jdk18on on the class path."
              + " Add it, or use Tls.fromContext",
          e);
    }
  }

  private void check(Contents contents) throws GeneralSecurityException {
    X509Certificate own = contents.chain().get(0);
    if (!belongTogether(contents.key(), own)) {
      throw new IllegalArgumentException(
          "The key in %s does not belong to the first certificate in %s (%s). The server's own certificate must come first"
              .formatted(keyFile, chainFile, own.getSubjectX500Principal()));
    }
    Instant expiry = own.getNotAfter().toInstant();
    if (expiry.isBefore(Instant.now())) {
      LOG.warn("The certificate in {} expired at {}: clients will refuse it", chainFile, expiry);
    }
  }

  private boolean belongTogether(PrivateKey key, X509Certificate certificate)
      throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              case "EdDSA" -> "EdDSA";
              default ->
                  throw new IllegalArgumentException(
                      "The key in %s is of type %s: use an RSA, EC or EdDSA key"
                          .formatted(keyFile, key.getAlgorithm()));
            });
    byte[] sample = certificate.getEncoded();
    signature.initSign(key);
    signature.update(sample);
    byte[] signed = signature.sign();
    try {
      signature.initVerify(certificate.getPublicKey());
      signature.update(sample);
      return signature.verify(signed);
    } catch (InvalidKeyException | SignatureException ofAnotherTypeOrSize) {
      return false;
    }
  }

  private static SSLContext newContext(Contents contents)
      throws GeneralSecurityException, IOException {
    char[] noPassword = {};
    KeyStore own = emptyStore();
    own.setKeyEntry(
        "server", contents.key(), noPassword, contents.chain().toArray(Certificate[]::new));
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(own, noPassword);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trustManagers(contents.authorities()), null);
    return context;
  }

  private static TrustManager[] trustManagers(List<X509Certificate> authorities)
      throws GeneralSecurityException, IOException {
    KeyStore trusted = emptyStore();
    for (X509Certificate authority : authorities) {
      trusted.setCertificateEntry("authority-" + trusted.size(), authority);
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(trusted);
    return trust.getTrustManagers();
  }

  /** PKCS12 would refuse a chain with a cross-signed certificate, which TLS allows. */
  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }
}
