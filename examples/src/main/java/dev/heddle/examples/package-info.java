/** Short programs to copy from. */
@NullMarked
package dev.heddle.examples;

import org.jspecify.annotations.NullMarked;
