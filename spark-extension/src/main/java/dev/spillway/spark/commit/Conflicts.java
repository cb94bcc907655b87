package dev.spillway.spark.commit;

import static org.apache.paimon.deletionvectors.DeletionVectorsIndexFile.DELETION_VECTORS_INDEX;
import static org.apache.paimon.index.HashIndexFile.HASH_INDEX;

import dev.spillway.arrow.record.DecimalSums;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.Snapshot;
import org.apache.paimon.Snapshot.CommitKind;
import org.apache.paimon.Snapshot.Operation;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.operation.FileStoreScan;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/** The ways in which other jobs' commits can make an offered snapshot wrong. */
record Conflicts(
    FileStoreTable table,
    Baseline baseline,
    SnapshotChanges ours,
    Rivals rivals,
    boolean renumbers) {
  private static final Set<String> COMMUTATIVE = Set.of("sum", "min", "max", "bool_and", "bool_or");

  /** Throws a {@link CommitConflictException} for the first one that applies. */
  void check(CommitGuard.Reads reads) {
    boolean readsRows = reads == CommitGuard.Reads.ROWS;
    if (ours.is(CommitKind.COMPACT)) {
      if (!rivals.areNone() && (vectorsAreStale() || (isKeyed() && mergeIsStale()))) {
        throw CommitErrors.compactionOvertaken(table);
      }
    } else if (ours.replacesPartitions()) {
      if (readsRows && rivalsChangedOurPartitions(SnapshotChanges::changesRows)) {
        throw CommitErrors.rowsChanged(table, rivals.known());
      }
    } else {
      if (!rivals.areNone()) {
        checkAgainstRivals(readsRows);
      }
      if (readsRows && isKeyed()) {
        checkHiddenRows();
      }
    }
  }

  private void checkAgainstRivals(boolean readsRows) {
    if (table.bucketMode() == BucketMode.HASH_DYNAMIC && hashIndexIsStale()) {
      throw CommitErrors.indexChanged(table);
    }
    // With keys that cross partitions, even an insert has read where each of its keys is.
    boolean reliesOnRows = readsRows || table.bucketMode() == BucketMode.KEY_DYNAMIC;
    if (vectorsAreStale() || (reliesOnRows && (isKeyed() ? keysAreStale() : matchesAreStale()))) {
      throw CommitErrors.rowsChanged(table, rivals.known());
    }
    if (isKeyed() && !reliesOnRows) {
      checkSequenceNumbers();
    }
  }

  /**
   * A bucket has one file of vectors, which a commit replaces whole. Without buckets there are
   * many, and Paimon checks them.
   */
  private boolean vectorsAreStale() {
    if (!table.coreOptions().deletionVectorsEnabled()
        || table.bucketMode() == BucketMode.BUCKET_UNAWARE) {
      return false;
    }
    Set<Bucket> relied = markedOrRewritten(ours);
    return !relied.isEmpty()
        && rivals.mayHave(rival -> !Collections.disjoint(relied, markedOrRewritten(rival)));
  }

  private static Set<Bucket> markedOrRewritten(SnapshotChanges changes) {
    Set<Bucket> buckets = bucketsOf(changes.removed());
    buckets.addAll(changes.reindexed(DELETION_VECTORS_INDEX));
    return buckets;
  }

  /**
   * A compaction looks keys up in the levels below, and drops deletes where it saw nothing older. A
   * new file on level 0 does no harm, if it is newer than all that was merged.
   */
  private boolean mergeIsStale() {
    Map<Bucket, List<ManifestEntry>> merged = byBucket(ours.removed());
    Predicate<ManifestEntry> matters =
        file -> {
          List<ManifestEntry> inputs = merged.get(Bucket.of(file));
          return inputs != null
              && (file.level() > 0 || inputs.stream().anyMatch(input -> mayOutrank(input, file)));
        };
    return rivals.mayHave(rival -> rival.files().stream().anyMatch(matters));
  }

  /** Paimon's commit does not look at hash indexes. A hash that is lost or doubled splits a key. */
  private boolean hashIndexIsStale() {
    Set<Bucket> changed =
        SnapshotChanges.bucketsThatDiffer(
            baseline.hashIndex(),
            table.store().newIndexFileHandler().scan(ours.previous(), HASH_INDEX));
    Set<BinaryRow> withNewKeys = partitionsOf(ours.reindexed(HASH_INDEX));
    if (!Collections.disjoint(withNewKeys, partitionsOf(changed))) {
      return true;
    }
    // Known keys keep their buckets, unless an overwrite has built the index anew.
    return !Collections.disjoint(changed, bucketsOf(ours.added()))
        && rivalsChangedOurPartitions(rival -> rival.is(CommitKind.OVERWRITE));
  }

  /** The rows that we write were computed from those keys' rows, or from their absence. */
  private boolean keysAreStale() {
    return rivalsChangedOurPartitions(rival -> rival.is(CommitKind.OVERWRITE))
        || sharesKeysWith(
            rivals.commits().stream()
                .filter(SnapshotChanges::changesRows)
                .flatMap(rival -> rival.added().stream())
                .toList());
  }

  /** A MERGE inserts what it did not find. A plain insert read nothing, so it counts as later. */
  private boolean matchesAreStale() {
    return ours.is(Operation.MERGE)
        && rivalsChangedOurPartitions(
            rival -> rival.is(CommitKind.OVERWRITE) || rival.isRowLevel());
  }

  /** Where reads skip level 0, a row can be in the table although the job could not see it. */
  private void checkHiddenRows() {
    Snapshot start = baseline.snapshot();
    if (start != null
        && table.coreOptions().batchScanSkipLevel0()
        && !ours.added().isEmpty()
        && sharesKeysWith(inOurBuckets(start).withLevel(0).plan().files())) {
      throw CommitErrors.rowsHidden(table);
    }
  }

  /** Of two records of a key, the later commit's must have the higher number. */
  private void checkSequenceNumbers() {
    Snapshot previous = ours.previous();
    Map<Bucket, List<ManifestEntry>> added = byBucket(ours.added());
    if (previous == null || added.isEmpty()) {
      return;
    }
    Map<Bucket, Long> highest = new HashMap<>();
    List<ManifestEntry> outranking = new ArrayList<>();
    byBucket(inOurBuckets(previous).plan().files())
        .forEach(
            (bucket, stored) -> {
              List<ManifestEntry> files = added.getOrDefault(bucket, List.of());
              if (outranking.addAll(
                  stored.stream()
                      .filter(old -> files.stream().anyMatch(file -> mayOutrank(old, file)))
                      .toList())) {
                highest.put(
                    bucket,
                    DataFileMeta.getMaxSequenceNumber(
                        stored.stream().map(ManifestEntry::file).toList()));
              }
            });
    if (renumbers && !highest.isEmpty()) {
      throw new Renumbering.Needed(table, highest);
    } else if (orderMatters() && sharesKeysWith(outranking)) {
      throw CommitErrors.keysWritten(table);
    }
  }

  private boolean orderMatters() {
    CoreOptions options = table.coreOptions();
    return options.mergeEngine() != CoreOptions.MergeEngine.AGGREGATE
        || table.rowType().getFieldNames().stream()
            .filter(column -> !table.primaryKeys().contains(column))
            .map(column -> DecimalSums.functionOf(options, column))
            .anyMatch(function -> function == null || !COMMUTATIVE.contains(function));
  }

  private boolean mayOutrank(ManifestEntry old, ManifestEntry later) {
    return old.file().maxSequenceNumber() >= later.file().minSequenceNumber()
        && keys().rangesMeet(old, later);
  }

  private boolean sharesKeysWith(List<ManifestEntry> theirs) {
    if (theirs.isEmpty()) {
      return false;
    } else if (table.bucketMode() == BucketMode.KEY_DYNAMIC) {
      return keys().areShared(ours.added(), theirs);
    }
    Map<Bucket, List<ManifestEntry>> added = byBucket(ours.added());
    return byBucket(theirs).entrySet().stream()
        .anyMatch(
            it -> keys().areShared(added.getOrDefault(it.getKey(), List.of()), it.getValue()));
  }

  private boolean rivalsChangedOurPartitions(Predicate<SnapshotChanges> counts) {
    if (rivals.areNone()) {
      return false;
    }
    Set<BinaryRow> partitions = partitionsChangedBy(ours);
    return rivals.mayHave(
        rival ->
            counts.test(rival) && !Collections.disjoint(partitions, partitionsChangedBy(rival)));
  }

  private static Set<BinaryRow> partitionsChangedBy(SnapshotChanges changes) {
    Set<Bucket> buckets = bucketsOf(changes.files());
    buckets.addAll(changes.reindexed(DELETION_VECTORS_INDEX));
    return partitionsOf(buckets);
  }

  /** At least the files of the buckets that we add to. Postponed rows have no order yet. */
  private FileStoreScan inOurBuckets(Snapshot snapshot) {
    Set<Bucket> buckets = bucketsOf(ours.added());
    Set<Integer> numbers = buckets.stream().map(Bucket::number).collect(Collectors.toSet());
    return table
        .store()
        .newScan()
        .withSnapshot(snapshot)
        .withPartitionFilter(List.copyOf(partitionsOf(buckets)))
        .withBucketFilter(number -> number >= 0 && numbers.contains(number))
        .dropStats();
  }

  private boolean isKeyed() {
    return !table.primaryKeys().isEmpty();
  }

  private FileKeys keys() {
    return new FileKeys((KeyValueFileStore) table.store());
  }

  private static Map<Bucket, List<ManifestEntry>> byBucket(List<ManifestEntry> files) {
    return files.stream().collect(Collectors.groupingBy(Bucket::of));
  }

  private static Set<Bucket> bucketsOf(List<ManifestEntry> files) {
    return files.stream().map(Bucket::of).collect(Collectors.toCollection(HashSet::new));
  }

  private static Set<BinaryRow> partitionsOf(Set<Bucket> buckets) {
    return buckets.stream().map(Bucket::partition).collect(Collectors.toSet());
  }
}
