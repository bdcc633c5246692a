/** TLS for listeners: certificates, their renewal, and what a handshake has established. */
@NullMarked
package dev.heddle.server.tls;

import org.jspecify.annotations.NullMarked;
