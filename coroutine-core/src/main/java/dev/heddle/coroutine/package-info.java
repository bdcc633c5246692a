/**
 * Coroutines on pooled stacks: schedulers, tasks, generators, channels and cancellation. Begin with
 * {@link dev.heddle.coroutine.Scheduler}, {@link dev.heddle.coroutine.TaskGroup} and {@link
 * dev.heddle.coroutine.Coroutines}.
 *
 * <p>A method that parks a task blocks a plain thread, where an interrupt is the cancellation.
 * Builders and iterators are for one thread at a time; the rest is thread-safe unless it says
 * otherwise. A setting that is out of range throws {@link java.lang.IllegalArgumentException}.
 *
 * <p>Users implement only the interfaces marked {@link java.lang.FunctionalInterface}. All others
 * may gain methods, and enums may gain constants. The text of {@code toString} and of messages may
 * change.
 */
@NullMarked
package dev.heddle.coroutine;

import org.jspecify.annotations.NullMarked;
