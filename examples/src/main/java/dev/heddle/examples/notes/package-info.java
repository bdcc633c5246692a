/** A small JSON service over JDBC. */
@NullMarked
package dev.heddle.examples.notes;

import org.jspecify.annotations.NullMarked;
