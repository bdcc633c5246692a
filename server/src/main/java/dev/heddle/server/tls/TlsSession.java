package dev.heddle.server.tls;

import java.security.cert.X509Certificate;
import java.util.List;

/** What a TLS handshake has established. Any method that is added later will have a default. */
public interface TlsSession {
  /** The version, such as {@code TLSv1.3}. */
  String protocol();

  /** The cipher suite's standard name, such as {@code TLS_AES_256_GCM_SHA384}. */
  String cipherSuite();

  /** What ALPN chose, such as {@code h2}; empty if it was not used. */
  String applicationProtocol();

  /** The peer's verified chain, its own certificate first; empty if it presented none. */
  List<X509Certificate> peerCertificates();
}
