/** The same routes on Heddle and on each server that it is compared with. */
@NullMarked
package dev.heddle.peers;

import org.jspecify.annotations.NullMarked;
