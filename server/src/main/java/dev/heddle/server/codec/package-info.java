/** Netty's codecs in front of a sequential handler. The only API that shows Netty's types. */
@NullMarked
package dev.heddle.server.codec;

import org.jspecify.annotations.NullMarked;
