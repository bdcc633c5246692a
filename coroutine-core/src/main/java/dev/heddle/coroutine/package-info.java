/** Coroutines on pooled stacks: schedulers, tasks, generators, channels and cancellation. */
@NullMarked
package dev.heddle.coroutine;

import org.jspecify.annotations.NullMarked;
