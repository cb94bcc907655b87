package dev.spillway.spark.changes;

import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.spark.shim.Scala;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.ExecutorCacheTaskLocation;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.storage.BlockManager;
import org.jspecify.annotations.Nullable;

/** A split, and the executor that is most likely to hold its bucket's state. */
record ChangePartition(ChangeSplit split, @Nullable String executor) implements InputPartition {
  /** For a read that keeps no state. */
  static InputPartition[] anywhere(List<ChangeSplit> splits) {
    return of(splits, List.of());
  }

  static InputPartition[] nearTheirState(List<ChangeSplit> splits) {
    BlockManager driver = SparkEnv.get().blockManager();
    return of(
        splits,
        Scala.list(driver.master().getPeers(driver.blockManagerId())).stream()
            .map(peer -> new ExecutorCacheTaskLocation(peer.host(), peer.executorId()).toString())
            .toList());
  }

  @Override
  public String[] preferredLocations() {
    return executor == null ? new String[0] : new String[] {executor};
  }

  private static InputPartition[] of(List<ChangeSplit> splits, List<String> executors) {
    return splits.stream()
        .map(split -> new ChangePartition(split, home(split.bucket(), executors)))
        .toArray(InputPartition[]::new);
  }

  /** Rendezvous hashing: an executor that comes or goes moves only its own share of the buckets. */
  private static @Nullable String home(BucketId bucket, List<String> executors) {
    long seed = 31L * bucket.partition().hashCode() + bucket.bucket();
    return executors.stream()
        .max(
            Comparator.comparingLong(
                executor -> new SplittableRandom((seed << 32) ^ executor.hashCode()).nextLong()))
        .orElse(null);
  }
}
