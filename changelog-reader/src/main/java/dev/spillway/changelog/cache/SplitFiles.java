package dev.spillway.changelog.cache;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.KeyFinder;
import dev.spillway.arrow.merge.KeyGroups;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.changelog.CacheLimits;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.index.CopyLayout;
import dev.spillway.changelog.index.IndexedCursor;
import dev.spillway.changelog.index.IndexedFile;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.FilePart;
import dev.spillway.changelog.split.KeySpan;
import dev.spillway.changelog.split.PartRun;
import java.io.Closeable;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens the files of one split, and decides for each between a scan and an indexed copy. Indexing
 * costs about one scan of the file, so it is done where the file is likely to be needed again. Of a
 * file that no later split will read, only the rows that this one asks for are copied. A copy has
 * no deletion vector applied, and so serves every commit.
 */
public final class SplitFiles implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(SplitFiles.class);
  private static final int PAGE_ROWS = 20_000;
  private static final int BATCH_BYTES = 128 << 10;

  private final ChangeSplit split;
  private final TaskScope scope;
  private final LookupCache cache;
  private final CopyLayout layout;
  private final RecordMerge keysAlone;
  private final Comparator<InternalRow> keyOrder;
  private final ReadMetrics metrics;
  private final FileScans scans;
  private final OpenScans openScans;
  private final WantedKeys wantedKeys;
  private final String location;
  private final boolean snapshotOrdering;
  private final String owner;
  private final CacheLimits limits;
  private final Map<BucketId, Lease> leases = new HashMap<>();

  public SplitFiles(TaskRead task, ChangeSplit split, RecordLayout records) {
    SourceTable table = task.table;
    List<Integer> keyColumns =
        table.schema().trimmedPrimaryKeys().stream()
            .map(table.schema().fieldNames()::indexOf)
            .toList();
    this.split = split;
    this.scope = task.scope;
    this.cache = scope.cache();
    this.layout = new CopyLayout(records, keyColumns, task.allocator);
    this.keysAlone =
        new RecordMerge(
            table.paimon(), RowType.of(), MergeSemantics.ofNewRows(table.paimon()), task.allocator);
    this.keyOrder = table.keyOrder();
    this.metrics = task.metrics;
    this.scans = task.scans;
    this.openScans = new OpenScans(task, layout);
    this.wantedKeys = new WantedKeys(split);
    this.location = table.paimon().location().toString();
    this.snapshotOrdering = table.store().options().snapshotSequenceOrdering();
    this.owner = scope.stream() != null ? scope.stream() : UUID.randomUUID().toString();
    this.limits = table.options().cacheLimits();
  }

  /**
   * Opens records whose every key is a candidate.
   *
   * @param historical whether an earlier commit wrote them
   * @param keep whether a cached copy of their file would be of use
   */
  public BatchSource openChanged(FilePart part, boolean historical, boolean keep)
      throws IOException {
    BucketFile file = part.file();
    BatchSource cached =
        openCached(
            CacheEntry.Key.whole(file.meta()),
            part,
            historical,
            entry ->
                keep && worthIndexing(entry, part) ? copyWhole(entry, file, historical) : null);
    return cached != null ? cached : openScans.open(file, () -> scans.records(part, historical));
  }

  /**
   * Opens historical records to find among them the keys of the candidates, which have this span.
   */
  public BatchSource openShared(
      FilePart part, List<FilePart> candidates, KeySpan span, boolean keep) throws IOException {
    BucketFile file = part.file();
    CacheEntry.Key whole = CacheEntry.Key.whole(file.meta());
    List<FilePart> wanted =
        outlivesSplit(file.name()) || cache.holds(leaseOf(file), whole)
            ? List.of()
            : wantedKeys.ifFew(file);
    BatchSource cached =
        wanted.isEmpty()
            ? openCached(
                whole,
                part,
                true,
                entry ->
                    keep && worthIndexing(entry, file, span) ? copyWhole(entry, file, true) : null)
            : openCached(
                whole.excerptFor(leaseOf(file)),
                part,
                true,
                entry -> keep ? copyExcerpt(entry, file, wanted) : null);
    if (cached != null) {
      return cached;
    }
    if (cache.isSmall(file.meta()) || !WantedKeys.areFew(candidates, file)) {
      return openScans.open(file, () -> scans.recordsWithin(part, span));
    }
    FilePart found = withKeysOf(candidates, part);
    return openScans.open(file, () -> scans.records(found, false));
  }

  @Override
  public void close() {
    leases.values().forEach(lease -> cache.close(lease, this::outlivesSplit));
  }

  private Lease leaseOf(BucketFile file) {
    return leases.computeIfAbsent(
        file.bucket(),
        bucket ->
            cache.lease(
                new BucketState.Id(
                    location, layout.records().valueType(), snapshotOrdering, bucket),
                owner,
                limits,
                metrics));
  }

  private boolean outlivesSplit(String fileName) {
    return scope.stream() != null && split.leavesLive(fileName);
  }

  private interface OnMiss {
    /** Copies the file, or returns null to have it scanned. */
    @Nullable IndexedFile copy(CacheEntry entry) throws IOException;
  }

  private @Nullable BatchSource openCached(
      CacheEntry.Key key, FilePart part, boolean historical, OnMiss onMiss) throws IOException {
    CacheEntry entry = cache.pin(leaseOf(part.file()), key);
    BatchSource cursor = null;
    try {
      IndexedFile index = cache.indexOf(entry);
      boolean hit = index != null;
      if (!hit) {
        index = onMiss.copy(entry);
      }
      cursor = index == null ? null : open(entry, index, part);
      if (historical && hit && cursor != null) {
        metrics.hits++;
      } else if (historical) {
        metrics.misses++;
      }
      return cursor;
    } finally {
      if (cursor == null) {
        cache.unpin(entry);
      }
    }
  }

  private @Nullable BatchSource open(CacheEntry entry, IndexedFile index, FilePart part) {
    try {
      // Dropping a damaged copy keeps a retry of the task from meeting it again.
      return new OwnedRecords(
          new IndexedCursor(index, layout, part.positions(), BATCH_BYTES),
          () -> cache.unpin(entry),
          () -> cache.drop(entry));
    } catch (IOException e) {
      LOG.warn("Cannot open the cached copy of {}; reading the table", entry.key.fileName(), e);
      cache.drop(entry);
      return null;
    }
  }

  /** Records that a vector picks are read from their pages, until that has cost two whole scans. */
  private boolean worthIndexing(CacheEntry entry, FilePart part) {
    RoaringBitmap32 positions = part.positions();
    if (cache.isSmall(part.meta()) || positions == null) {
      return cache.isSmall(part.meta());
    }
    long rows = 0;
    for (long next = positions.first(); next >= 0; rows += PAGE_ROWS) {
      next = positions.nextValue((int) (next / PAGE_ROWS + 1) * PAGE_ROWS);
    }
    return cache.chargeScan(entry, rows) >= 2 * part.meta().rowCount();
  }

  /**
   * A change about as large as the file is merged with it, and a narrow one reads only its pages.
   * Either is charged to the file, so that repeated scans end in an index as well.
   */
  private boolean worthIndexing(CacheEntry entry, BucketFile file, KeySpan span)
      throws IOException {
    if (cache.isSmall(file.meta())) {
      return true;
    }
    long budget = file.meta().rowCount() / 4;
    if (span.rows() > budget) {
      return cache.chargeScan(entry, budget) > 0;
    }
    long spent = cache.chargeScan(entry, budget / 2 + 1);
    return spent >= budget || scans.hasMoreThan(budget / 2, file, span);
  }

  private @Nullable IndexedFile copyWhole(CacheEntry entry, BucketFile file, boolean historical) {
    return new CopyBuilder(scope, leaseOf(file), layout, outlivesSplit(file.name()))
        .build(
            entry,
            file.meta(),
            file.meta().rowCount(),
            () -> scans.records(FilePart.whole(file), historical));
  }

  private @Nullable IndexedFile copyExcerpt(
      CacheEntry entry, BucketFile file, List<FilePart> wanted) {
    return new CopyBuilder(scope, leaseOf(file), layout, outlivesSplit(file.name()))
        .build(
            entry,
            file.meta(),
            KeySpan.of(wanted, keyOrder).rows(),
            () -> scans.records(withKeysOf(wanted, FilePart.whole(file)), false));
  }

  /** Those of a part's records whose keys are in some other parts, found from its keys alone. */
  private FilePart withKeysOf(List<FilePart> wanted, FilePart part) throws IOException {
    KeySpan span = KeySpan.of(wanted, keyOrder);
    RecordLayout keys = keysAlone.layout();
    List<BatchSource> runs =
        PartRun.of(wanted, keyOrder).stream()
            .map(
                run ->
                    keysAlone.run(run.files(), run.byFile(each -> openChanged(each, false, true))))
            .toList();
    RoaringBitmap32 positions = new RoaringBitmap32();
    try (KeyGroups groups = new KeyGroups(keys, runs, null, layout.allocator());
        KeyFinder finder =
            keysAlone.finder(List.of(part.meta()), file -> scans.keysWithin(part, span, true), 0)) {
      while (groups.next()) {
        Batch block = groups.block();
        for (int start = 0; start < groups.count(); start = groups.endOfKey(start)) {
          int row = groups.rows()[start];
          if (finder.seek(
              keys.sortBytes(block), row, keys.keyLengths(block).intAt(row), Long.MIN_VALUE)) {
            positions.add((int) finder.position());
          }
        }
      }
    }
    return new FilePart(part.file(), positions);
  }
}
