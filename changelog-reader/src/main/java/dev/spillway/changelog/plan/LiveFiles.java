package dev.spillway.changelog.plan;

import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryRow;

/**
 * The live files of recently changed partitions. A partition is listed once and then kept up to
 * date from each commit's delta, so that planning does not depend on the length of the history.
 */
final class LiveFiles {
  private static final int MAX_FILES = 100_000;

  private final Manifests manifests;
  private final Map<BinaryRow, Map<Integer, Map<String, BucketFile>>> partitions =
      new LinkedHashMap<>(16, 0.75f, true);
  private int fileCount;

  LiveFiles(Manifests manifests) {
    this.manifests = manifests;
  }

  void clear() {
    partitions.clear();
    fileCount = 0;
  }

  boolean knows(BinaryRow partition) {
    return partitions.containsKey(partition);
  }

  /** Lists the partitions that these commits touch, as they stood before the first. */
  void load(List<Commit> commits) {
    Set<BinaryRow> missing = new LinkedHashSet<>();
    for (Commit commit : commits) {
      for (BucketId bucket : commit.deltas().keySet()) {
        if (!knows(bucket.partition())) {
          missing.add(bucket.partition());
        }
      }
    }
    if (missing.isEmpty()) {
      return;
    }
    // The snapshot before the first may have expired, so list the first and undo its delta.
    Commit first = commits.get(0);
    Map<BucketId, List<BucketFile>> listed = manifests.list(first.snapshot(), List.copyOf(missing));
    missing.forEach(partition -> partitions.put(partition, new HashMap<>()));
    listed.forEach((bucket, files) -> apply(bucket, new FileDelta(List.of(), files)));
    first
        .deltas()
        .forEach(
            (bucket, delta) -> {
              if (missing.contains(bucket.partition())) {
                apply(bucket, delta.undone());
              }
            });
  }

  /** Applies a delta, and returns whether it fitted the files that were live. */
  boolean apply(BucketId bucket, FileDelta delta) {
    Map<String, BucketFile> files =
        buckets(bucket.partition())
            .computeIfAbsent(bucket.bucket(), unused -> new LinkedHashMap<>());
    int before = files.size();
    boolean fits = true;
    for (BucketFile file : delta.removed()) {
      fits &= files.remove(file.name()) != null;
    }
    for (BucketFile file : delta.added()) {
      fits &= files.put(file.name(), file) == null;
    }
    fileCount += files.size() - before;
    return fits;
  }

  /** The files of a bucket, or of a whole partition. */
  Stream<BucketFile> files(BucketId bucket) {
    Map<Integer, Map<String, BucketFile>> buckets = buckets(bucket.partition());
    return bucket.bucket() < 0
        ? buckets.values().stream().flatMap(files -> files.values().stream())
        : buckets.getOrDefault(bucket.bucket(), Map.of()).values().stream();
  }

  /** Forgets the least recently used partitions beyond the bound, but never the last one. */
  void trim() {
    var eldest = partitions.values().iterator();
    while (partitions.size() > 1 && fileCount + partitions.size() > MAX_FILES) {
      fileCount -= eldest.next().values().stream().mapToInt(Map::size).sum();
      eldest.remove();
    }
  }

  private Map<Integer, Map<String, BucketFile>> buckets(BinaryRow partition) {
    return Objects.requireNonNull(partitions.get(partition), "The partition was not loaded");
  }
}
