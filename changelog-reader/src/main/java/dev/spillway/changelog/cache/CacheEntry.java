package dev.spillway.changelog.cache;

import dev.spillway.changelog.CacheLimits;
import dev.spillway.changelog.index.IndexedFile;
import java.util.HashSet;
import java.util.Set;
import org.apache.paimon.io.DataFileMeta;
import org.jspecify.annotations.Nullable;

/** What the cache knows about one data file. Every field is guarded by the cache's lock. */
final class CacheEntry {
  /**
   * Names a file's content. A commit may stamp a sequence number over all of its records.
   *
   * @param onlyFor the task whose keys alone the copy has, or null if it has every record
   */
  record Key(String fileName, long fileSize, long minSequenceNumber, @Nullable Lease onlyFor) {
    static Key whole(DataFileMeta file) {
      return new Key(file.fileName(), file.fileSize(), file.minSequenceNumber(), null);
    }

    Key excerptFor(Lease task) {
      return new Key(fileName, fileSize, minSequenceNumber, task);
    }
  }

  final Key key;
  final BucketState state;

  /** The queries that may need the file again. */
  final Set<String> owners = new HashSet<>();

  /** Null until the file has been indexed, and again after an eviction. */
  @Nullable IndexedFile file;

  /** The limits under which the file turned out not to fit. */
  @Nullable CacheLimits tooLargeFor;

  /** The cost of the scans that served look-ups so far, in rows. */
  long scannedRows;

  /** How many more look-ups go to a scan before an evicted file may evict others in turn. */
  int cooldown;

  long memoryBytes;
  long diskBytes;
  int pins;
  boolean building;

  /** Set once the entry has left its state. Its bytes are freed when the last pin goes. */
  boolean dropped;

  CacheEntry(Key key, BucketState state) {
    this.key = key;
    this.state = state;
  }
}
