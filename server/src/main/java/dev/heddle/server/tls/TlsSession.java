package dev.heddle.server.tls;

import java.security.cert.X509Certificate;
import java.util.List;

/**
 * What a TLS handshake has established.
 *
 * @param protocol the version, such as {@code TLSv1.3}
 * @param cipherSuite the standard name, such as {@code TLS_AES_256_GCM_SHA384}
 * @param applicationProtocol what ALPN chose, such as {@code h2}; empty if it was not used
 * @param peerCertificates the peer's verified chain, its own certificate first; empty if it
 *     presented none
 */
public record TlsSession(
    String protocol,
    String cipherSuite,
    String applicationProtocol,
    List<X509Certificate> peerCertificates) {
  /** Copies the chain. */
  public TlsSession {
    peerCertificates = List.copyOf(peerCertificates);
  }
}
