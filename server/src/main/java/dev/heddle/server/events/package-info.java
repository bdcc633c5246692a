/** Server-sent events. Start with {@link EventStream#response}. */
@NullMarked
package dev.heddle.server.events;

import org.jspecify.annotations.NullMarked;
