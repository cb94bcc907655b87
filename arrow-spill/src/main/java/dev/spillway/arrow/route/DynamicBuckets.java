package dev.spillway.arrow.route;

import java.util.List;
import java.util.Objects;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.Snapshot;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.jspecify.annotations.Nullable;

/**
 * Buckets by the table's hash index, in which each key's hash is in one bucket of its partition.
 *
 * <p>A known hash keeps its bucket. A new one goes to the <em>assigner</em> that its value picks,
 * which fills only the buckets whose number, modulo the assigners, is its own. So one task writes
 * each bucket, and only that task's choices depend on the order of its rows: a map task that runs
 * again sends every row where it went before.
 *
 * @param snapshot whose index all tasks read, or null if there is none to read
 * @param pooled whether the assigners that meet in one task fill one bucket at a time between them
 * @param shares the parts into which the index is divided by hash. With more than one, a shuffle
 *     first brings each row to the task that holds its part.
 */
public record DynamicBuckets(
    @Nullable Snapshot snapshot, boolean overwrite, int assigners, boolean pooled, int shares)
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
        overwrite ? null : table.snapshotManager().latestSnapshot(),
        overwrite,
        Math.min(assigners, bucketLimit(options)),
        !hasChosenAssigners(options),
        shares);
  }

  /** Into how many parts the table's index must be divided for a task to hold one. */
  public static int sharesNeeded(FileStoreTable table) {
    long hashes = new HashIndex(table, table.snapshotManager().latestSnapshot()).size();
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

  /**
   * Paimon's commit does not look at hash indexes. If two writers add keys to a partition at once,
   * one's hashes are lost or doubled, and later writes then put a key into two buckets.
   */
  @Override
  public void checkStillValid(FileStoreTable table, List<CommitMessage> messages) {
    Snapshot latest = overwrite ? null : table.snapshotManager().latestSnapshot();
    if (Objects.equals(indexManifest(latest), indexManifest(snapshot))) {
      return;
    }
    HashIndex before = new HashIndex(table, snapshot);
    HashIndex now = new HashIndex(table, latest);
    for (CommitMessage message : messages) {
      BinaryRow partition = message.partition();
      boolean addsKeys =
          ((CommitMessageImpl) message)
              .newFilesIncrement().newIndexFiles().stream().anyMatch(HashIndex::isHashIndex);
      if (addsKeys
          ? !before.files(partition).equals(now.files(partition))
          : !now.contains(before, partition, message.bucket())) {
        throw RouteErrors.indexChanged(table.fullName());
      }
    }
  }

  private static @Nullable String indexManifest(@Nullable Snapshot snapshot) {
    return snapshot == null ? null : snapshot.indexManifest();
  }

  private static int atLeastOne(FileStoreTable table, ConfigOption<Integer> option, int unset) {
    int value = table.coreOptions().toConfiguration().getOptional(option).orElse(unset);
    if (value < 1) {
      throw RouteErrors.badOption(table.fullName(), option.key(), "a positive number");
    }
    return value;
  }
}
