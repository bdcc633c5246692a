/** The machinery behind the public API. Only Heddle's own modules may use it. */
@NullMarked
package dev.heddle.coroutine.internal;

import org.jspecify.annotations.NullMarked;
