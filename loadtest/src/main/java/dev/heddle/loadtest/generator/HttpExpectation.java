package dev.heddle.loadtest.generator;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * The right response.
 *
 * @param body null if any will do
 * @param headOnly whether it answers a HEAD request
 */
record HttpExpectation(int status, @Nullable ByteBuf body, boolean headOnly) {}
