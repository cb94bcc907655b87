package dev.spillway.spark.commit;

import dev.spillway.changelog.plan.HiddenFiles;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.FileDelta;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.index.IndexFileHandler;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.manifest.ManifestFile;
import org.apache.paimon.shade.guava30.com.google.common.collect.Sets;
import org.apache.paimon.table.FileStoreTable;
import org.jspecify.annotations.Nullable;

/** What one snapshot, committed or only offered, does to the one before it. It reads on demand. */
final class SnapshotChanges {
  private static final Set<Operation> ROW_LEVEL =
      EnumSet.of(Operation.DELETE, Operation.UPDATE, Operation.MERGE);

  private final FileStoreTable table;
  private final @Nullable Snapshot previous;
  private final Snapshot snapshot;
  private @Nullable List<ManifestEntry> entries;

  SnapshotChanges(FileStoreTable table, @Nullable Snapshot previous, Snapshot snapshot) {
    this.table = table;
    this.previous = previous;
    this.snapshot = snapshot;
  }

  @Nullable Snapshot previous() {
    return previous;
  }

  boolean is(CommitKind kind) {
    return snapshot.commitKind() == kind;
  }

  boolean is(Operation operation) {
    return snapshot.operation() == operation;
  }

  boolean isRowLevel() {
    return ROW_LEVEL.contains(snapshot.operation());
  }

  /** Whether it drops whatever its partitions hold, and not files that its job chose. */
  boolean replacesPartitions() {
    return is(CommitKind.OVERWRITE) && !isRowLevel();
  }

  /** A compaction does only where it brings in postponed rows. */
  boolean changesRows() {
    return !is(CommitKind.COMPACT) || removed().stream().anyMatch(file -> file.bucket() < 0);
  }

  /**
   * Whether reads would leave out a file that it moves to another level.
   *
   * @param before the changes of the snapshot before it, if they are at hand
   */
  boolean hidesMovedFiles(@Nullable SnapshotChanges before) {
    if (!is(CommitKind.COMPACT)) {
      return false;
    }
    // Net of the files that it both makes and merges again.
    FileDelta delta =
        FileDelta.between(
            removed().stream().map(BucketFile::new).toList(),
            added().stream().map(BucketFile::new).toList());
    return HiddenFiles.resultFrom(
        table.store(),
        snapshot,
        List.of(delta),
        () ->
            before == null || !before.is(CommitKind.APPEND)
                ? Stream.empty()
                : before.added().stream().map(ManifestEntry::fileName));
  }

  List<ManifestEntry> added() {
    return files().stream().filter(file -> file.kind() == FileKind.ADD).toList();
  }

  List<ManifestEntry> removed() {
    return files().stream().filter(file -> file.kind() == FileKind.DELETE).toList();
  }

  /** The data files that it adds or removes. */
  List<ManifestEntry> files() {
    if (entries == null) {
      ManifestFile manifests = table.store().manifestFileFactory().create();
      entries =
          table.store().manifestListFactory().create().readDeltaManifests(snapshot).stream()
              .flatMap(it -> manifests.read(it.fileName(), it.fileSize()).stream())
              .map(ManifestEntry::copyWithoutStats)
              .toList();
    }
    return entries;
  }

  /** The buckets whose index of this type it changes. */
  Set<Bucket> reindexed(String type) {
    if (Objects.equals(
        previous == null ? null : previous.indexManifest(), snapshot.indexManifest())) {
      return Set.of();
    }
    IndexFileHandler indexes = table.store().newIndexFileHandler();
    return bucketsThatDiffer(indexes.scan(previous, type), indexes.scan(snapshot, type));
  }

  static Set<Bucket> bucketsThatDiffer(
      List<IndexManifestEntry> before, List<IndexManifestEntry> after) {
    return Sets.symmetricDifference(Set.copyOf(before), Set.copyOf(after)).stream()
        .map(Bucket::of)
        .collect(Collectors.toSet());
  }
}
