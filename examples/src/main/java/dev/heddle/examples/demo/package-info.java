/** The demo server, which the load tests drive. */
@NullMarked
package dev.heddle.examples.demo;

import org.jspecify.annotations.NullMarked;
