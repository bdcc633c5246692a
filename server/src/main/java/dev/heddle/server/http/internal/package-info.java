/** The seam between HTTP's wire protocols and its application layer. Not API. */
@NullMarked
package dev.heddle.server.http.internal;

import org.jspecify.annotations.NullMarked;
