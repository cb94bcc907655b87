package dev.spillway.arrow.route;

import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.table.FileStoreTable;

/**
 * Buckets by the table's hash index, in which each key's hash is in one bucket of its partition.
 *
 * <p>A known hash keeps its bucket. A new one goes to the <em>assigner</em> that its value picks,
 * which fills only the buckets whose number, modulo the assigners, is its own. So one task writes
 * each bucket, and only that task's choices depend on the order of its rows: a map task that runs
 * again sends every row where it went before.
 *
 * @param index the index files that all tasks read
 * @param pooled whether the assigners that meet in one task fill one bucket at a time between them
 * @param shares the parts into which the index is divided by hash. With more than one, a shuffle
 *     first brings each row to the task that holds its part.
 */
public record DynamicBuckets(HashIndex.Listing index, int assigners, boolean pooled, int shares)
    implements BucketSource {
  /** Paimon holds a bucket's number in a short. */
  static final int MOST_BUCKETS = Short.MAX_VALUE + 1;

  static DynamicBuckets of(FileStoreTable table, boolean overwrite, int tasks, int shares) {
    CoreOptions options = table.coreOptions();
    int most = options.dynamicBucketMaxBuckets();
    if (most != -1 && (most < 1 || most > MOST_BUCKETS)) {
      throw RouteErrors.badOption(
          table.fullName(),
          CoreOptions.DYNAMIC_BUCKET_MAX_BUCKETS.key(),
          "-1, or a number from 1 to " + MOST_BUCKETS);
    }
    int assigners =
        Math.min(
            atLeastOne(table, CoreOptions.DYNAMIC_BUCKET_ASSIGNER_PARALLELISM, tasks),
            atLeastOne(table, CoreOptions.DYNAMIC_BUCKET_INITIAL_BUCKETS, MOST_BUCKETS));
    // An overwrite's commit drops the index of the partitions that it replaces.
    return new DynamicBuckets(
        HashIndex.Listing.of(table, overwrite ? null : table.snapshotManager().latestSnapshot()),
        Math.min(assigners, bucketLimit(options)),
        !hasChosenAssigners(options),
        shares);
  }

  /** Into how many parts the table's index must be divided for a task to hold one. */
  public static int sharesNeeded(FileStoreTable table) {
    long hashes =
        new HashIndex(table, HashIndex.Listing.of(table, table.snapshotManager().latestSnapshot()))
            .size();
    return Math.toIntExact(Math.max(0, hashes - 1) / IndexLookup.capacity(table) + 1);
  }

  /** Whether the table says how many buckets to open at once. */
  public static boolean hasChosenAssigners(CoreOptions options) {
    return options.dynamicBucketAssignerParallelism() != null
        || options.dynamicBucketInitialBuckets() != null;
  }

  /** The most buckets that a partition may have. */
  public static int bucketLimit(CoreOptions options) {
    return options.dynamicBucketMaxBuckets() == -1
        ? MOST_BUCKETS
        : options.dynamicBucketMaxBuckets();
  }

  int assignerOfHash(int hash) {
    return Math.floorMod(hash, assigners);
  }

  int assignerOfBucket(int bucket) {
    return bucket % assigners;
  }

  int shareOf(int hash) {
    return shares == 1 ? 0 : Math.floorMod(hash, shares);
  }

  private static int atLeastOne(FileStoreTable table, ConfigOption<Integer> option, int unset) {
    int value = table.coreOptions().toConfiguration().getOptional(option).orElse(unset);
    if (value < 1) {
      throw RouteErrors.badOption(table.fullName(), option.key(), "a positive number");
    }
    return value;
  }
}
