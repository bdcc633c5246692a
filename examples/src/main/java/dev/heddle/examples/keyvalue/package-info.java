/** A key-value server behind the Redis codec of Netty. */
@NullMarked
package dev.heddle.examples.keyvalue;

import org.jspecify.annotations.NullMarked;
