/** The admin listener and the metrics. Not API. */
@NullMarked
package dev.heddle.server.admin.internal;

import org.jspecify.annotations.NullMarked;
