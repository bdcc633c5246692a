/** Heddle beside other servers, on the same work and the same core. */
@NullMarked
package dev.heddle.loadtest.compare;

import org.jspecify.annotations.NullMarked;
