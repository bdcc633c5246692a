/** The one result format, and its renderings as text, JSON and HTML. */
@NullMarked
package dev.heddle.loadtest.report;

import org.jspecify.annotations.NullMarked;
