package dev.spillway.arrow.route;

import java.io.Serializable;
import org.apache.paimon.data.BinaryRow;

/**
 * A partition and a bucket: the rows that may share a data file.
 *
 * <p>Under {@link DynamicBuckets}, rows first wait for their share of the index, and new keys then
 * for their assigner. The rows of a sorted write wait for their range. Such a slot has a negative
 * bucket, and is never written.
 *
 * @param totalBuckets how many buckets the partition has, or -1 if that is not fixed
 */
public record Slot(BinaryRow partition, int bucket, int totalBuckets) implements Serializable {
  /** The bucket of the rows that wait for this share, assigner or range. */
  public static int waitingFor(int awaited) {
    return ~awaited;
  }

  public boolean isWaiting() {
    return bucket < 0;
  }

  /** The share, the assigner or the range that the rows wait for. */
  public int awaited() {
    return ~bucket;
  }
}
