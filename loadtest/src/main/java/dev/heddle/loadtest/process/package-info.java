/** Child processes: starting them, pinning them to cores, and reading what they use. */
@NullMarked
package dev.heddle.loadtest.process;

import org.jspecify.annotations.NullMarked;
