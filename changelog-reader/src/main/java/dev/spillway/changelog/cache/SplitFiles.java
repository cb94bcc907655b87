package dev.spillway.changelog.cache;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.index.IndexedCursor;
import dev.spillway.changelog.index.IndexedFile;
import dev.spillway.changelog.records.Excerpt;
import dev.spillway.changelog.records.FileScans;
import dev.spillway.changelog.records.KeySpan;
import dev.spillway.changelog.records.ReadMetrics;
import dev.spillway.changelog.records.RecordCursor;
import dev.spillway.changelog.records.RowLayout;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.ChangeSplit;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens the files of one split, and decides for each between a scan and an indexed copy. Indexing
 * costs about one scan of the file, so it is done where the file is likely to be needed again. Of a
 * file that no later split will read, only the rows that this one asks for are copied.
 */
public final class SplitFiles implements Closeable {
  private static final Logger LOG = LoggerFactory.getLogger(SplitFiles.class);
  private static final long SMALL_FILE_ROWS = 64 << 10;
  private static final long SMALL_FILE_BYTES = 4 << 20;

  private final ChangeSplit split;
  private final TaskScope scope;
  private final LookupCache cache;
  private final RowLayout layout;
  private final ReadMetrics metrics = new ReadMetrics();
  private final FileScans scans;
  private final Lease lease;
  private final CopyBuilder copies;
  private final WantedKeys wantedKeys;

  public SplitFiles(SourceTable table, ChangeSplit split, TaskScope scope) {
    this.split = split;
    this.scope = scope;
    this.cache = scope.cache();
    this.layout = RowLayout.of(table);
    this.scans = new FileScans(table, layout, metrics);
    this.wantedKeys = new WantedKeys(split);
    BucketState.Id id =
        new BucketState.Id(
            table.paimon().location().toString(),
            layout.rowType(),
            table.store().options().snapshotSequenceOrdering(),
            split.bucket());
    String owner = scope.stream() != null ? scope.stream() : UUID.randomUUID().toString();
    this.lease = cache.lease(id, owner, table.options().cacheLimits(), metrics);
    this.copies = new CopyBuilder(scope, lease, layout);
  }

  public ReadMetrics metrics() {
    return metrics;
  }

  /**
   * Opens a file whose every key is a candidate.
   *
   * @param historical whether an earlier commit wrote it
   * @param keep whether a cached copy would be of use
   */
  public RecordCursor openChanged(BucketFile file, boolean historical, boolean keep)
      throws IOException {
    RecordCursor cached =
        openCached(
            CacheEntry.Key.whole(file.meta()),
            file,
            historical,
            entry -> keep && isSmall(file) ? copyWhole(entry, file, historical) : null);
    return cached != null ? cached : scans.whole(file, historical);
  }

  /** Opens a historical file to find the keys of {@code span} in it. */
  public RecordCursor openShared(BucketFile file, KeySpan span, boolean keep) throws IOException {
    CacheEntry.Key whole = CacheEntry.Key.whole(file.meta());
    List<BucketFile> wanted =
        outlivesSplit(file.name()) || cache.holds(lease, whole)
            ? List.of()
            : wantedKeys.ifFew(file);
    RecordCursor cached =
        wanted.isEmpty()
            ? openCached(
                whole,
                file,
                true,
                entry ->
                    keep && worthIndexing(entry, file, span) ? copyWhole(entry, file, true) : null)
            : openCached(
                whole.excerptFor(lease),
                file,
                true,
                entry -> keep ? copyExcerpt(entry, file, wanted) : null);
    return cached != null ? cached : scans.within(file, span);
  }

  @Override
  public void close() {
    cache.close(lease, this::outlivesSplit);
  }

  private boolean outlivesSplit(String fileName) {
    return scope.stream() != null && split.leavesLive(fileName);
  }

  private interface OnMiss {
    /** Copies the file, or returns null to have it scanned. */
    @Nullable IndexedFile copy(CacheEntry entry) throws IOException;
  }

  private @Nullable RecordCursor openCached(
      CacheEntry.Key key, BucketFile file, boolean historical, OnMiss onMiss) throws IOException {
    CacheEntry entry = cache.pin(lease, key);
    RecordCursor cursor = null;
    try {
      IndexedFile index = cache.indexOf(entry);
      boolean hit = index != null;
      if (!hit) {
        index = onMiss.copy(entry);
      }
      cursor = index == null ? null : open(entry, index, file.meta().level());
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

  private @Nullable RecordCursor open(CacheEntry entry, IndexedFile index, int level) {
    try {
      return new PinnedCursor(
          new IndexedCursor(index, index.blocks().open(), layout, level), cache, entry);
    } catch (IOException e) {
      LOG.warn("Cannot open the cached copy of {}; reading the table", entry.key.fileName(), e);
      cache.drop(entry);
      return null;
    }
  }

  /**
   * A change about as large as the file is merged with it, and a narrow one reads only its pages.
   * Either is charged to the file, so that repeated scans end in an index as well.
   */
  private boolean worthIndexing(CacheEntry entry, BucketFile file, KeySpan span)
      throws IOException {
    if (isSmall(file)) {
      return true;
    }
    long budget = file.meta().rowCount() / 4;
    if (span.rows() > budget) {
      return cache.chargeScan(entry, budget) > 0;
    }
    long spent = cache.chargeScan(entry, budget / 2 + 1);
    return spent >= budget || scans.decodesMoreThan(budget / 2, file, span);
  }

  private static boolean isSmall(BucketFile file) {
    return file.meta().rowCount() <= SMALL_FILE_ROWS && file.meta().fileSize() <= SMALL_FILE_BYTES;
  }

  private @Nullable IndexedFile copyWhole(CacheEntry entry, BucketFile file, boolean historical) {
    return copies.build(
        entry, file.meta(), file.meta().rowCount(), () -> scans.whole(file, historical));
  }

  private @Nullable IndexedFile copyExcerpt(
      CacheEntry entry, BucketFile file, List<BucketFile> wanted) {
    KeySpan span = KeySpan.of(wanted, layout.keyOrder());
    return copies.build(entry, file.meta(), span.rows(), () -> openExcerpt(file, span, wanted));
  }

  private Excerpt openExcerpt(BucketFile file, KeySpan span, List<BucketFile> wanted)
      throws IOException {
    Excerpt excerpt = new Excerpt(scans.within(file, span), layout.keyOrder());
    try {
      for (BucketFile keys : wanted) {
        excerpt.include(openChanged(keys, false, true));
      }
      return excerpt;
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(excerpt);
      throw e;
    }
  }
}
