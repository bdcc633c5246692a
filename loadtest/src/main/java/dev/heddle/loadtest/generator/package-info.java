/** Load for echo and HTTP servers, with every reply checked. */
@NullMarked
package dev.heddle.loadtest.generator;

import org.jspecify.annotations.NullMarked;
