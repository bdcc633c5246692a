/** A chat room over WebSocket, with its web page. */
@NullMarked
package dev.heddle.examples.chat;

import org.jspecify.annotations.NullMarked;
