/** The Java binding of the native library. Only coroutine-core may use it. */
@NullMarked
package dev.heddle.engine.internal;

import org.jspecify.annotations.NullMarked;
