package dev.heddle.examples;

import dev.heddle.coroutine.Generator;
import java.util.ArrayList;
import java.util.List;

/** Two endless generators and a stream. Each stage computes only what the next one asks for. */
public final class GeneratorPipeline {
  private GeneratorPipeline() {}

  public static void main(String... args) {
    try (Generator<Integer> primes = primes();
        Generator<String> twins = twins(primes)) {
      twins.stream().limit(5).forEach(System.out::println);
    }
  }

  private static Generator<Integer> primes() {
    return Generator.of(
        out -> {
          List<Integer> found = new ArrayList<>();
          for (int next = 2; ; next++) {
            int candidate = next;
            if (found.stream().noneMatch(prime -> candidate % prime == 0)) {
              found.add(candidate);
              out.emit(candidate);
            }
          }
        });
  }

  /** Its state is a local variable, where an iterator would need fields. */
  private static Generator<String> twins(Iterable<Integer> primes) {
    return Generator.of(
        out -> {
          int previous = 2;
          for (int prime : primes) {
            if (prime - previous == 2) {
              out.emit(previous + " and " + prime);
            }
            previous = prime;
          }
        });
  }
}
