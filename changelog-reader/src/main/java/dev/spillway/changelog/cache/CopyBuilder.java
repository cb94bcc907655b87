package dev.spillway.changelog.cache;

import dev.spillway.arrow.column.BatchSource;
import dev.spillway.changelog.CacheLimits;
import dev.spillway.changelog.index.BlockStore;
import dev.spillway.changelog.index.CopyLayout;
import dev.spillway.changelog.index.IndexedFile;
import dev.spillway.changelog.index.IndexedFileWriter;
import java.io.IOException;
import org.apache.paimon.io.DataFileMeta;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a task's cached copies, in memory or on disk, within the cache's bounds.
 *
 * @param lasting whether a copy outlives the task. One that does not is left uncompressed in
 *     memory.
 */
record CopyBuilder(TaskScope scope, Lease lease, CopyLayout layout, boolean lasting) {
  private static final Logger LOG = LoggerFactory.getLogger(CopyBuilder.class);

  /** Reads the records to copy, from the start each time. */
  interface Records {
    BatchSource open() throws IOException;
  }

  /** Copies at most {@code rows} records of a file. Returns null if that cannot be done now. */
  @Nullable IndexedFile build(CacheEntry entry, DataFileMeta file, long rows, Records records) {
    if (!scope.cache().startBuild(lease, entry)) {
      return null;
    }
    long storedBytes = (long) ((double) file.fileSize() * rows / Math.max(1, file.rowCount()));
    IndexedFile index = null;
    try {
      if (!belongsOnDisk(storedBytes, rows)) {
        index = copy(new BlockStore.InMemory(), entry, records);
      }
      if (index == null && storedBytes <= lease.limits.diskBytes()) {
        index = copy(scope.newFile(), entry, records);
      }
    } catch (IOException e) {
      // If the table's file is at fault rather than the local disk, the scan will say so.
      LOG.warn("Cannot cache {}; reading it from the table: {}", file.fileName(), e.toString());
    } finally {
      scope.cache().finishBuild(entry, index);
    }
    return index;
  }

  private @Nullable IndexedFile copy(BlockStore store, CacheEntry entry, Records records)
      throws IOException {
    IndexedFile index = null;
    try {
      IndexedFileWriter writer =
          new IndexedFileWriter(
              layout,
              store,
              (memory, disk) -> scope.cache().resize(lease, entry, memory, disk),
              lasting || store instanceof BlockStore.OnDisk);
      IndexedFile written;
      try (BatchSource source = records.open()) {
        written = writer.write(source);
      }
      index = written;
      return index;
    } finally {
      if (index == null) {
        store.delete();
      }
    }
  }

  private boolean belongsOnDisk(long storedBytes, long rows) {
    CacheLimits limits = lease.limits;
    // Small blocks compress worse than pages, and at best to a few bytes a value.
    long estimate =
        Math.max(3 * storedBytes, 2 * rows * layout.records().valueType().getFieldCount());
    boolean roomInMemory =
        estimate <= limits.memoryBytes() / 16
            && scope.cache().usage().memoryBytes() < limits.memoryBytes() / 2;
    return !roomInMemory
        && (estimate <= limits.diskBytes() || limits.diskBytes() > limits.memoryBytes());
  }
}
