package dev.spillway.changelog;

import dev.spillway.arrow.options.Option;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The options that say where a read starts and ends. Each is a whole, however it is spelled. */
final class RangeOptions {
  private static final List<Option<?>> STARTS =
      List.of(
          ChangeOptions.STARTING_VERSION,
          ChangeOptions.STARTING_TIMESTAMP,
          ChangeOptions.SCAN_SNAPSHOT,
          ChangeOptions.SCAN_MILLIS,
          ChangeOptions.SCAN_TIMESTAMP);
  private static final List<Option<?>> ENDS =
      List.of(ChangeOptions.ENDING_VERSION, ChangeOptions.ENDING_TIMESTAMP);

  private RangeOptions() {}

  /** The names under which the table or the session says otherwise than the read itself. */
  static Set<String> overruled(ChangeOptions read, ChangeOptions all) {
    List<Option<?>> overruled = new ArrayList<>();
    for (List<Option<?>> spellings : List.of(STARTS, ENDS)) {
      if (spellings.stream().anyMatch(read::has)) {
        overruled.addAll(spellings);
      }
    }
    String mode = all.word(ChangeOptions.SCAN_MODE.name(), "default");
    for (Option<?> start : STARTS) {
      if (!goesWith(start, mode) && read.has(start)) {
        overruled.add(ChangeOptions.SCAN_MODE);
      } else if (!goesWith(start, mode) && read.has(ChangeOptions.SCAN_MODE)) {
        overruled.add(start);
      }
    }
    return overruled.stream()
        .filter(option -> !read.has(option))
        .map(option -> ChangeOptions.normalize(option.name()))
        .collect(Collectors.toSet());
  }

  private static boolean goesWith(Option<?> start, String mode) {
    boolean time =
        start.equals(ChangeOptions.SCAN_MILLIS) || start.equals(ChangeOptions.SCAN_TIMESTAMP);
    return mode.equals("default")
        || (mode.startsWith("from-snapshot") && start.equals(ChangeOptions.SCAN_SNAPSHOT))
        || (mode.equals("from-timestamp") && time);
  }
}
