package dev.spillway.arrow.route;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PostponeUtils;

/** Where a row's bucket comes from. It is settled once, as a write starts. */
public sealed interface BucketSource extends Serializable
    permits BucketSource.None, BucketSource.Counted, DynamicBuckets, KeyBuckets {

  /**
   * Reads what it needs of the table's latest snapshot.
   *
   * @param tasks among how many the rows are shuffled to be written
   * @param lookupTasks among how many an index of keys is divided, as {@link DynamicBuckets#shares}
   */
  static BucketSource of(FileStoreTable table, boolean overwrite, int tasks, int lookupTasks) {
    return switch (table.bucketMode()) {
      case BUCKET_UNAWARE -> new None();
      case HASH_FIXED -> new Counted(table.coreOptions().bucket(), Map.of());
      case POSTPONE_MODE -> Counted.ofPostponed(table, overwrite);
      case HASH_DYNAMIC -> DynamicBuckets.of(table, overwrite, tasks, lookupTasks);
      case KEY_DYNAMIC -> KeyBuckets.of(table, overwrite, lookupTasks);
    };
  }

  /** The bucket count that a commit states for this partition, or -1 for none. */
  default int countIn(BinaryRow partition) {
    return -1;
  }

  /** An append table without buckets: all its rows are in bucket 0. */
  record None() implements BucketSource {}

  /** Paimon's bucket function, over the partition's own count or else the usual one. */
  record Counted(int usual, Map<BinaryRow, Integer> own) implements BucketSource {
    private static Counted ofPostponed(FileStoreTable table, boolean overwrite) {
      Map<BinaryRow, Integer> known =
          overwrite ? Map.of() : new HashMap<>(PostponeUtils.getKnownNumBuckets(table));
      return new Counted(
          table
              .coreOptions()
              .postponeDefaultBucketNum()
              .or(() -> Optional.ofNullable(known.get(BinaryRow.EMPTY_ROW)))
              .orElseThrow(() -> RouteErrors.bucketCountGone(table.fullName())),
          known);
    }

    @Override
    public int countIn(BinaryRow partition) {
      return own.getOrDefault(partition, usual);
    }
  }
}
