package dev.spillway.changelog.plan;

import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.jspecify.annotations.Nullable;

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

  boolean knows(BucketId bucket) {
    return partitions.containsKey(bucket.partition());
  }

  /**
   * Lists the unknown partitions among these, as they stood before the commit.
   *
   * @param previous the snapshot before it, if that is at hand. It has the files in their order.
   */
  void load(Stream<BucketId> buckets, Commit first, @Nullable Snapshot previous) {
    Set<BinaryRow> missing =
        buckets
            .filter(bucket -> !knows(bucket))
            .map(BucketId::partition)
            .collect(Collectors.toSet());
    if (missing.isEmpty()) {
      return;
    }
    boolean undoes = previous == null;
    Map<BucketId, List<BucketFile>> listed =
        manifests.list(previous == null ? first.snapshot() : previous, List.copyOf(missing));
    missing.forEach(partition -> partitions.put(partition, new HashMap<>()));
    listed.forEach((bucket, files) -> apply(bucket, new FileDelta(List.of(), files)));
    first
        .deltas()
        .forEach(
            (bucket, delta) -> {
              if (undoes && missing.contains(bucket.partition())) {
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

  Stream<BucketFile> files(BucketId bucket) {
    return buckets(bucket.partition()).getOrDefault(bucket.bucket(), Map.of()).values().stream();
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
