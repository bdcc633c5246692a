/** One command per benchmark. */
@NullMarked
package dev.heddle.loadtest.benchmark;

import org.jspecify.annotations.NullMarked;
