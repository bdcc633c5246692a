/** Microbenchmarks, which the jmh command runs. */
@NullMarked
package dev.heddle.loadtest.jmh;

import org.jspecify.annotations.NullMarked;
