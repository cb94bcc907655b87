package dev.spillway.arrow.shuffle;

import dev.spillway.arrow.route.DynamicBuckets;
import java.util.Objects;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;

/**
 * How a write's rows are spread over tasks.
 *
 * @param tasks to how many the rows go to be written
 * @param mergeable whether the engine may give several of those to one task when they are small
 * @param assigners how many pick dynamic buckets for new keys, unless the table says otherwise
 * @param indexShares if more than one, the rows first go to this many tasks, which each hold a part
 *     of a hash index that is too large for one, or of keys that cross partitions
 * @param sharesMergeable the same as {@code mergeable}, for those tasks
 */
public record ShufflePlan(
    int tasks, boolean mergeable, int assigners, int indexShares, boolean sharesMergeable) {
  private static final int TASKS_PER_CORE = 2;

  /**
   * What the engine would do with a shuffle of its own.
   *
   * @param adaptive whether it merges small tasks, which it does only for its own count
   */
  public record Engine(int partitions, int cores, boolean adaptive) {
    int parallelism() {
      return Math.max(partitions, cores);
    }
  }

  /** For a write whose rows all stay in one task. */
  public static ShufflePlan ofOneTask(FileStoreTable table, Engine engine) {
    return new ShufflePlan(1, false, assigners(table, engine, 1), 1, false);
  }

  public static ShufflePlan of(FileStoreTable table, boolean overwrite, Engine engine) {
    boolean dynamic = table.bucketMode() == BucketMode.HASH_DYNAMIC;
    int wanted = dynamic ? dynamicTasks(table.coreOptions(), engine) : engine.partitions();
    int useful = table.partitionKeys().isEmpty() ? Math.min(wanted, mostBuckets(table)) : wanted;
    boolean mergeable =
        engine.adaptive()
            && useful <= engine.partitions()
            && !needsEveryTask(table, useful, engine);
    int tasks = mergeable ? engine.partitions() : useful;
    if (table.bucketMode() == BucketMode.KEY_DYNAMIC) {
      // Each of these tasks opens buckets of its own, so a small write should have few.
      Integer chosen = table.coreOptions().dynamicBucketAssignerParallelism();
      int placers = Math.max(2, Objects.requireNonNullElse(chosen, engine.partitions()));
      boolean few = engine.adaptive() && chosen == null && placers == engine.partitions();
      return new ShufflePlan(tasks, mergeable, placers, placers, few);
    }
    int shares = dynamic && !overwrite ? DynamicBuckets.sharesNeeded(table) : 1;
    return new ShufflePlan(
        tasks,
        mergeable,
        assigners(table, engine, tasks),
        shares == 1 ? 1 : Math.max(shares, engine.cores()),
        false);
  }

  /** Whether a small write would gain from having its tasks merged. */
  public static boolean leavesMostTasksIdle(Engine engine) {
    return engine.partitions() > TASKS_PER_CORE * engine.cores();
  }

  private static int assigners(FileStoreTable table, Engine engine, int tasks) {
    return DynamicBuckets.hasChosenAssigners(table.coreOptions()) ? engine.parallelism() : tasks;
  }

  private static int dynamicTasks(CoreOptions options, Engine engine) {
    int chosen = Objects.requireNonNullElse(options.dynamicBucketAssignerParallelism(), 1);
    return Math.max(engine.parallelism(), Math.min(chosen, DynamicBuckets.bucketLimit(options)));
  }

  private static int mostBuckets(FileStoreTable table) {
    CoreOptions options = table.coreOptions();
    return switch (table.bucketMode()) {
      case HASH_FIXED -> options.bucket();
      case HASH_DYNAMIC -> Math.max(1, DynamicBuckets.bucketLimit(options));
      case POSTPONE_MODE, BUCKET_UNAWARE, KEY_DYNAMIC -> Integer.MAX_VALUE;
    };
  }

  /**
   * The engine sees only the shuffled bytes, but a few rows may set off the compaction of a whole
   * bucket. Many more tasks than cores are mostly idle, though.
   */
  private static boolean needsEveryTask(FileStoreTable table, int tasks, Engine engine) {
    return !table.primaryKeys().isEmpty()
        && !table.coreOptions().writeOnly()
        && tasks <= TASKS_PER_CORE * engine.cores();
  }
}
