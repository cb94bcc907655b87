package dev.spillway.changelog.cache;

import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.FilePart;
import dev.spillway.changelog.split.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** For each historical file of a split, the files that hold every key to be looked up in it. */
final class WantedKeys {
  // All of these files are open at once while an excerpt is made.
  private static final int MAX_FILES = 128;
  private static final long MAX_BYTES = 32 << 20;

  private final Map<String, List<BucketFile>> byFileName = new HashMap<>();

  WantedKeys(ChangeSplit split) {
    for (Step step : split.steps()) {
      List<BucketFile> changed = step.changed();
      Set<String> staying = step.added().stream().map(BucketFile::name).collect(Collectors.toSet());
      // A file whose deletion vector changes is removed, and is looked into as well.
      for (BucketFile shared :
          Stream.concat(
                  step.shared().stream(),
                  step.removed().stream().filter(file -> staying.contains(file.name())))
              .toList()) {
        List<BucketFile> wanted =
            byFileName.computeIfAbsent(shared.name(), name -> new ArrayList<>());
        if (wanted.size() <= MAX_FILES) {
          wanted.addAll(changed);
        }
      }
    }
  }

  /** Those files, or none if they are not {@linkplain #areFew few}. */
  List<FilePart> ifFew(BucketFile shared) {
    List<FilePart> wanted =
        byFileName.getOrDefault(shared.name(), List.of()).stream().map(FilePart::whole).toList();
    return areFew(wanted, shared) ? wanted : List.of();
  }

  /** Whether it pays to find these parts' keys in a file first, and decode only their records. */
  static boolean areFew(List<FilePart> wanted, BucketFile shared) {
    return wanted.size() <= MAX_FILES
        && wanted.stream().mapToLong(part -> part.meta().fileSize()).sum() <= MAX_BYTES
        && wanted.stream().mapToLong(FilePart::rows).sum() <= shared.meta().rowCount() / 2;
  }
}
