/**
 * HTTP as an application sees it. A {@link dev.heddle.server.http.Router} maps requests to {@link
 * dev.heddle.server.http.Handler}s, which are plain sequential functions from a {@link
 * dev.heddle.server.http.Request} to a {@link dev.heddle.server.http.Response}.
 */
@NullMarked
package dev.heddle.server.http;

import org.jspecify.annotations.NullMarked;
