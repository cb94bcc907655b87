package dev.spillway.arrow.support;

import dev.spillway.arrow.Refusal;
import dev.spillway.arrow.Refusal.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.options.ConfigOption;
import org.apache.paimon.table.BucketMode;

/** Which ways of choosing buckets the columnar writer has. */
final class BucketSupport {
  private static final String DEFAULT_COUNT = CoreOptions.POSTPONE_DEFAULT_BUCKET_NUM.key();

  /** With any of these, Paimon may rescale a partition for a batch of ordinary size. */
  private static final List<ConfigOption<?>> RESCALING =
      List.of(
          CoreOptions.POSTPONE_TARGET_ROW_NUM_PER_BUCKET,
          CoreOptions.POSTPONE_TARGET_SIZE_PER_BUCKET,
          CoreOptions.POSTPONE_BATCH_WRITE_FIXED_BUCKET_RESCALE_LOAD_FACTOR);

  private BucketSupport() {}

  /**
   * The reasons to leave a write to Paimon.
   *
   * @param addsToRealBuckets whether the write adds to a table that has rows in real buckets
   */
  static List<Refusal> reasons(
      List<String> primaryKeys,
      List<String> partitionKeys,
      CoreOptions options,
      BooleanSupplier addsToRealBuckets) {
    if (options.bucket() == BucketMode.POSTPONE_BUCKET) {
      return postponed(partitionKeys, options, addsToRealBuckets.getAsBoolean());
    } else if (options.bucket() == -1
        && !primaryKeys.isEmpty()
        && !primaryKeys.containsAll(partitionKeys)) {
      return crossing(options);
    }
    return List.of();
  }

  /** Under these, Paimon's own writer leaves a key in two partitions on purpose. */
  private static List<Refusal> crossing(CoreOptions options) {
    List<Refusal> reasons = new ArrayList<>();
    if (options.crossPartitionUpsertIndexTtl() != null) {
      reasons.add(
          because(
              "keys can move between partitions, and old ones are forgotten",
              "Unset '" + CoreOptions.CROSS_PARTITION_UPSERT_INDEX_TTL.key() + "'."));
    }
    if (options.ignoreDelete()) {
      reasons.add(
          because(
              "keys can move between partitions, and the table ignores the deletes that move them",
              "Copy the rows to a new table without 'ignore-delete'."));
    }
    return reasons;
  }

  private static List<Refusal> postponed(
      List<String> partitionKeys, CoreOptions options, boolean addsToRealBuckets) {
    List<Refusal> reasons = new ArrayList<>();
    if (!options.postponeBatchWriteFixedBucket()) {
      reasons.add(
          because(
              "the rows wait in the postpone bucket",
              "Unset '" + CoreOptions.POSTPONE_BATCH_WRITE_FIXED_BUCKET.key() + "'."));
    }
    if (options.postponeDefaultBucketNum().isEmpty()
        && !(addsToRealBuckets && partitionKeys.isEmpty())) {
      reasons.add(
          because(
              "the table has postpone buckets, whose count depends on the size of the write",
              "Set '" + DEFAULT_COUNT + "' with ALTER TABLE."));
    }
    for (ConfigOption<?> option : RESCALING) {
      if (addsToRealBuckets && options.toConfiguration().contains(option)) {
        reasons.add(
            because(
                "the write may have to rescale postpone buckets, by '" + option.key() + "'",
                "Unset '" + option.key() + "', and use sys.rescale when a partition has grown."));
      }
    }
    return reasons;
  }

  private static Refusal because(String detail, String remedy) {
    return new Refusal(Reason.BUCKET_MODE, detail, remedy);
  }
}
