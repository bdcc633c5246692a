/** The engine's torture test, and the soak that repeats it across JDKs and collectors. */
@NullMarked
package dev.heddle.loadtest.torture;

import org.jspecify.annotations.NullMarked;
