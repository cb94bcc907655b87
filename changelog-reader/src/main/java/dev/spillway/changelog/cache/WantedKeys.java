package dev.spillway.changelog.cache;

import dev.spillway.changelog.records.Excerpt;
import dev.spillway.changelog.records.FilePart;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.ChangeSplit;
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

  /** Those files, or none if they are too many or too large for an {@link Excerpt} to pay. */
  List<FilePart> ifFew(BucketFile shared) {
    List<BucketFile> wanted = byFileName.getOrDefault(shared.name(), List.of());
    boolean few =
        wanted.size() <= MAX_FILES
            && wanted.stream().mapToLong(file -> file.meta().fileSize()).sum() <= MAX_BYTES
            && wanted.stream().mapToLong(file -> file.meta().rowCount()).sum()
                <= shared.meta().rowCount() / 2;
    return few ? wanted.stream().map(FilePart::whole).toList() : List.of();
  }
}
