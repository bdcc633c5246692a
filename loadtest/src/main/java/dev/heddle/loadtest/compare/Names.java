package dev.heddle.loadtest.compare;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;

/** Finds workloads and servers by the names that a user types. */
final class Names {
  private Names() {}

  /**
   * Returns those that are named, in their own order, or all if none is. A name that matches
   * nothing exactly stands for all that start with it and a hyphen, as {@code burst} does.
   */
  static <E extends Enum<E>> List<E> select(E[] values, List<String> names, String option) {
    List<E> all = Arrays.asList(values);
    SortedSet<E> chosen = new TreeSet<>();
    for (String typed : names) {
      String name = typed.strip().toLowerCase(Locale.ROOT).replace('_', '-');
      List<E> matches = all.stream().filter(each -> each.toString().equals(name)).toList();
      if (matches.isEmpty()) {
        matches = all.stream().filter(each -> each.toString().startsWith(name + "-")).toList();
      }
      if (matches.isEmpty()) {
        throw new IllegalArgumentException("%s takes %s, not '%s'".formatted(option, all, typed));
      }
      chosen.addAll(matches);
    }
    return List.copyOf(names.isEmpty() ? all : chosen);
  }
}
