/** WebSocket as a receive loop on a route. Start with {@link WebSocket#upgrade}. */
@NullMarked
package dev.heddle.server.websocket;

import org.jspecify.annotations.NullMarked;
