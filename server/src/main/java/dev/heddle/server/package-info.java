/**
 * Servers, their listeners and limits, and TCP connections. Start at {@link
 * dev.heddle.server.Server}.
 */
@NullMarked
package dev.heddle.server;

import org.jspecify.annotations.NullMarked;
