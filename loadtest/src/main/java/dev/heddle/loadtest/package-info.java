/** The command line of the load generator and the benchmarks. */
@NullMarked
package dev.heddle.loadtest;

import org.jspecify.annotations.NullMarked;
