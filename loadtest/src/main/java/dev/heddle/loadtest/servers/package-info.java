/** The servers that benchmarks start as child processes. */
@NullMarked
package dev.heddle.loadtest.servers;

import org.jspecify.annotations.NullMarked;
