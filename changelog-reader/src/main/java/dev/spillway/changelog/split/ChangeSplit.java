package dev.spillway.changelog.split;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/**
 * One task's work: every step of one bucket in a range of snapshots, in commit order. Where the
 * range may move keys, the split is a whole partition or the whole table. A bucket of an append
 * table may be cut into several splits.
 *
 * @param liveFiles the sorted name hashes of the files left at the end, which are worth caching
 */
@SuppressWarnings("ArrayRecordComponent") // Splits are never compared.
public record ChangeSplit(BucketId bucket, List<Step> steps, int[] liveFiles)
    implements Serializable {

  /** The same work, where no later split will follow. */
  public ChangeSplit asLast() {
    return new ChangeSplit(bucket, steps, new int[0]);
  }

  /** How many changes the split gives at most, from metadata alone. */
  public long estimatedRows() {
    return steps.stream().mapToLong(step -> step.estimate(file -> 1)).sum();
  }

  /** The stored size of those rows. */
  public long estimatedBytes() {
    return steps.stream().mapToLong(step -> step.estimate(BucketFile::bytesPerRow)).sum();
  }

  /** Whether the file may be live after the last step. A wrong yes only delays an eviction. */
  public boolean leavesLive(String fileName) {
    return Arrays.binarySearch(liveFiles, fileName.hashCode()) >= 0;
  }
}
