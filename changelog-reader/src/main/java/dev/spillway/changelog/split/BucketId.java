package dev.spillway.changelog.split;

import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.manifest.ManifestEntry;

/** One bucket of one partition. */
public record BucketId(BinaryRow partition, int bucket) implements Serializable {
  /** Checkpoints count buckets in this order, so it must never change. */
  public static final Comparator<BucketId> ORDER =
      Comparator.<BucketId, byte[]>comparing(id -> id.partition.toBytes(), Arrays::compare)
          .thenComparingInt(BucketId::bucket);

  /** Stands for all partitions, where keys may move between them. */
  public static final BucketId WHOLE_TABLE = new BucketId(BinaryRow.EMPTY_ROW, Integer.MIN_VALUE);

  public static BucketId of(ManifestEntry entry) {
    return new BucketId(entry.partition(), entry.bucket());
  }

  /** Stands for all buckets of the partition, where keys may move between them. */
  public static BucketId wholePartition(BinaryRow partition) {
    return new BucketId(partition, -1);
  }
}
