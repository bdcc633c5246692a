package dev.heddle.examples.keyvalue;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.redis.ErrorRedisMessage;
import io.netty.handler.codec.redis.FullBulkStringRedisMessage;
import io.netty.handler.codec.redis.IntegerRedisMessage;
import io.netty.handler.codec.redis.RedisMessage;
import io.netty.handler.codec.redis.SimpleStringRedisMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The commands and their data. As in Redis, one command runs at a time. */
final class Store {
  private static final int BYTES_PER_ENTRY = 128;
  private static final RedisMessage OK = new SimpleStringRedisMessage("OK");
  private static final RedisMessage PONG = new SimpleStringRedisMessage("PONG");
  private static final RedisMessage FULL = new ErrorRedisMessage("OOM the store is full");
  private static final RedisMessage UNKNOWN =
      new ErrorRedisMessage(
          "ERR unknown command or arguments: try PING, ECHO text, GET key, SET key value,"
              + " INCR key, DEL key..., EXISTS key... or DBSIZE");

  private final Map<String, String> values = new HashMap<>();
  private long bytesFree;

  Store(long maxBytes) {
    bytesFree = maxBytes;
  }

  synchronized RedisMessage execute(List<String> words) {
    List<String> args = words.subList(1, words.size());
    int count = args.size();
    return switch (words.get(0).toUpperCase(Locale.ROOT)) {
      case "PING" -> count == 0 ? PONG : count == 1 ? bulk(args.get(0)) : UNKNOWN;
      case "ECHO" -> count == 1 ? bulk(args.get(0)) : UNKNOWN;
      case "GET" -> count == 1 ? bulk(values.get(args.get(0))) : UNKNOWN;
      case "SET" -> count == 2 ? put(args.get(0), args.get(1), OK) : UNKNOWN;
      case "INCR" -> count == 1 ? increment(args.get(0)) : UNKNOWN;
      case "DEL" -> new IntegerRedisMessage(args.stream().filter(this::remove).count());
      case "EXISTS" -> new IntegerRedisMessage(args.stream().filter(values::containsKey).count());
      case "DBSIZE" -> new IntegerRedisMessage(values.size());
      default -> UNKNOWN;
    };
  }

  private RedisMessage increment(String key) {
    try {
      long next = Math.incrementExact(Long.parseLong(values.getOrDefault(key, "0")));
      return put(key, Long.toString(next), new IntegerRedisMessage(next));
    } catch (NumberFormatException | ArithmeticException e) {
      return new ErrorRedisMessage("ERR value is not an integer or out of range");
    }
  }

  private RedisMessage put(String key, String value, RedisMessage success) {
    long growth = cost(key, value) - cost(key, values.get(key));
    if (growth > bytesFree) {
      return FULL;
    }
    bytesFree -= growth;
    values.put(key, value);
    return success;
  }

  private boolean remove(String key) {
    String old = values.remove(key);
    bytesFree += cost(key, old);
    return old != null;
  }

  private static long cost(String key, @Nullable String value) {
    return value == null ? 0 : (long) BYTES_PER_ENTRY + key.length() + value.length();
  }

  private static RedisMessage bulk(@Nullable String value) {
    return value == null
        ? FullBulkStringRedisMessage.NULL_INSTANCE
        : new FullBulkStringRedisMessage(Unpooled.wrappedBuffer(value.getBytes(ISO_8859_1)));
  }
}
