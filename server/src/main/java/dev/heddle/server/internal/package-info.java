/**
 * The transport: event loops, listeners, byte streams and HTTP/1.1. Not API.
 *
 * <p>Each socket has a {@code Link}, which lives on its loop and alone touches Netty. Its handler
 * may run in parallel with the loop at any moment. The two meet only in an {@code Inbox}, an {@code
 * Outbox} and a few volatile fields; after changing those the handler signals the link, which looks
 * at all of its state again.
 */
@NullMarked
package dev.heddle.server.internal;

import org.jspecify.annotations.NullMarked;
