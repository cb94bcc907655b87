package dev.spillway.changelog.plan;

import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.FileDelta;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.FileStore;
import org.apache.paimon.Snapshot;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.manifest.SimpleFileEntry;

/**
 * Paimon's scan leaves out a file if any manifest says that it has left its level, even if it came
 * back later. That happens once {@code rollback_to_as_latest} has undone a move to a higher level,
 * and a compaction repeats it. A later merge of manifests then drops the file or shows it again,
 * and no commit's delta says so.
 */
public final class HiddenFiles {
  private HiddenFiles() {}

  /**
   * Whether a compaction's snapshot hides a file that it moves.
   *
   * @param justWritten the files that a write added in the snapshot before, as far as they are at
   *     hand. They have never moved, which spares the usual move a listing.
   */
  public static boolean resultFrom(
      FileStore<?> store,
      Snapshot compaction,
      List<FileDelta> deltas,
      Supplier<Stream<String>> justWritten) {
    Set<String> removed =
        deltas.stream()
            .flatMap(delta -> delta.removed().stream())
            .map(BucketFile::name)
            .collect(Collectors.toSet());
    List<BucketFile> moved =
        deltas.stream()
            .flatMap(delta -> delta.added().stream())
            .filter(file -> removed.contains(file.name()))
            .toList();
    Set<String> names =
        moved.stream().map(BucketFile::name).collect(Collectors.toCollection(HashSet::new));
    if (!names.isEmpty()) {
      justWritten.get().forEach(names::remove);
    }
    if (!names.isEmpty()) {
      store
          .newScan()
          .withSnapshot(compaction)
          .withPartitionFilter(
              moved.stream().map(file -> file.bucket().partition()).distinct().toList())
          .readSimpleEntries()
          .stream()
          .map(SimpleFileEntry::fileName)
          .forEach(names::remove);
    }
    return !names.isEmpty();
  }

  /** Whether the manifests count more files than a scan of the whole snapshot has listed. */
  static boolean areMissingFrom(FileStore<?> store, Snapshot snapshot, List<ManifestEntry> listed) {
    // The count of records is at hand, but stays too high after the file is dropped for good.
    return listed.stream().mapToLong(entry -> entry.file().rowCount()).sum()
            < snapshot.totalRecordCount()
        && listed.size()
            < store.manifestListFactory().create().readDataManifests(snapshot).stream()
                .mapToLong(manifest -> manifest.numAddedFiles() - manifest.numDeletedFiles())
                .sum();
  }
}
