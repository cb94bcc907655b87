package dev.spillway.changelog.plan;

import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.schema.SchemaGuard;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FileDelta;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.FileStore;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.FileEntry;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.manifest.ManifestFile;
import org.apache.paimon.manifest.ManifestFileMeta;
import org.apache.paimon.manifest.ManifestList;
import org.apache.paimon.operation.FileStoreScan;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.source.ScanMode;
import org.jspecify.annotations.Nullable;

/** Reads file lists from manifests, for the partitions that pass a filter. */
final class Manifests {
  private final String name;
  private final FileStore<?> store;
  private final ManifestList lists;
  private final ManifestFile manifests;
  private final SplitFilter filter;
  private final @Nullable RecordExpiry expiry;

  Manifests(SourceTable table, SchemaGuard schemas, SplitFilter filter) {
    this.expiry = table.keyed() ? new RecordExpiry(schemas) : null;
    this.name = table.name();
    this.store = table.store();
    this.lists = store.manifestListFactory().create();
    this.manifests = store.manifestFileFactory().create();
    this.filter = filter;
  }

  /** Reads only the snapshot's own delta, whatever the size of the table or its history. */
  Commit commit(Snapshot snapshot) {
    List<ManifestEntry> entries = new ArrayList<>();
    for (ManifestFileMeta manifest : lists.readDeltaManifests(snapshot)) {
      entries.addAll(manifests.read(manifest.fileName(), manifest.fileSize()));
    }
    entries.removeIf(entry -> !filter.keepsPartition(entry.partition()));
    boolean takesPostponed =
        entries.stream().anyMatch(entry -> isPostponed(entry) && entry.kind() == FileKind.DELETE);
    entries.removeIf(Manifests::isPostponed);
    // A file that one commit both adds and deletes was never visible.
    Map<FileEntry.Identifier, Integer> balance = new HashMap<>();
    for (ManifestEntry entry : entries) {
      balance.merge(entry.identifier(), entry.kind() == FileKind.ADD ? 1 : -1, Integer::sum);
    }
    Map<BucketId, FileDelta> deltas = new LinkedHashMap<>();
    for (ManifestEntry entry : entries) {
      Integer net = balance.get(entry.identifier());
      boolean adds = entry.kind() == FileKind.ADD;
      if (net != null && (adds ? net > 0 : net < 0)) {
        balance.remove(entry.identifier());
        BucketFile file = new BucketFile(entry);
        FileDelta delta = deltas.computeIfAbsent(file.bucket(), bucket -> new FileDelta());
        (adds ? delta.added() : delta.removed()).add(file);
      }
    }
    boolean mayExpire = snapshot.commitKind() == Snapshot.CommitKind.COMPACT;
    return new Commit(
        snapshot,
        deltas,
        takesPostponed,
        mayExpire && expiry != null ? expiry.notRuledOut(entries) : Set.of());
  }

  /** Fails if the commit hides a file that it moves. {@code previous} is the one before it. */
  void checkMoves(Commit commit, @Nullable Commit previous) {
    Supplier<Stream<String>> justWritten =
        () ->
            previous == null || !previous.is(Snapshot.CommitKind.APPEND)
                ? Stream.empty()
                : previous.deltas().values().stream()
                    .flatMap(delta -> delta.added().stream())
                    .map(BucketFile::name);
    if (commit.is(Snapshot.CommitKind.COMPACT)
        && HiddenFiles.resultFrom(
            store, commit.snapshot(), List.copyOf(commit.deltas().values()), justWritten)) {
      throw ChangeErrors.hiddenFiles(name, commit.snapshot().id());
    }
  }

  /** Every live file, by bucket in {@link BucketId#ORDER}. */
  Map<BucketId, List<BucketFile>> list(Snapshot snapshot) {
    FileStoreScan scan = store.newScan();
    filter.partitionPredicate().ifPresent(scan::withPartitionFilter);
    List<ManifestEntry> entries = entriesOf(scan, snapshot);
    if (filter.partitionPredicate().isEmpty()
        && HiddenFiles.areMissingFrom(store, snapshot, entries)) {
      throw ChangeErrors.hiddenFiles(name, snapshot.id());
    }
    Map<BucketId, List<BucketFile>> sorted = new TreeMap<>(BucketId.ORDER);
    sorted.putAll(byBucket(entries));
    return new LinkedHashMap<>(sorted);
  }

  /** The live files of these partitions, by bucket. */
  Map<BucketId, List<BucketFile>> list(Snapshot snapshot, List<BinaryRow> partitions) {
    return byBucket(entriesOf(store.newScan().withPartitionFilter(partitions), snapshot));
  }

  /** Each bucket's live files, with the statistics of their values. */
  Collection<List<DataFileMeta>> withStatistics(Snapshot snapshot) {
    FileStoreScan scan = store.newScan().withSnapshot(snapshot);
    filter.partitionPredicate().ifPresent(scan::withPartitionFilter);
    return scan.plan().files().stream()
        .filter(entry -> !isPostponed(entry))
        .collect(
            Collectors.groupingBy(
                BucketId::of, Collectors.mapping(ManifestEntry::file, Collectors.toList())))
        .values();
  }

  /** No reader sees a file that still waits for its bucket. */
  private static boolean isPostponed(ManifestEntry entry) {
    return entry.bucket() == BucketMode.POSTPONE_BUCKET;
  }

  private static List<ManifestEntry> entriesOf(FileStoreScan scan, Snapshot snapshot) {
    return scan.withSnapshot(snapshot).withKind(ScanMode.ALL).dropStats().plan().files();
  }

  private static Map<BucketId, List<BucketFile>> byBucket(List<ManifestEntry> entries) {
    return entries.stream()
        .filter(entry -> !isPostponed(entry))
        .map(BucketFile::new)
        .collect(Collectors.groupingBy(BucketFile::bucket));
  }
}
