package dev.heddle.server.tls;

/** Whether a listener asks its clients for certificates. */
public enum ClientAuth {
  /** Clients are not asked. */
  NONE,
  /** A client may connect without a certificate, but one that it presents must be trusted. */
  OPTIONAL,
  /** The handshake fails without a trusted certificate. */
  REQUIRED
}
