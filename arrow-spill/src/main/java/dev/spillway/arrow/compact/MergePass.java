package dev.spillway.arrow.compact;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.KeyedRecords;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.merge.StoredChanges;
import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Merges the sections of one rewrite into its data files, its changelog, or both. */
record MergePass(
    Rewrites rewrites,
    RecordMerge merge,
    boolean dropDelete,
    @Nullable OlderRecords older,
    Rewrites.@Nullable Output data,
    Rewrites.@Nullable Output changelog,
    int topLevel) {

  /** Closes the runs, whose readers hold {@code runBytes} of heap. */
  void run(List<BatchSource> runs, LongSupplier runBytes) throws IOException {
    try (KeyedRecords merged = open(runs, runBytes)) {
      LongSupplier held = () -> runBytes.getAsLong() + merged.retainedBytes() + bytesOf(changelog);
      if (data != null) {
        data.copy(merged, held);
        return;
      }
      for (Batch batch = merged.next(); batch != null; batch = merged.next()) {
        rewrites.charge(held.getAsLong());
      }
    }
  }

  long outputBytes() {
    return bytesOf(data) + bytesOf(changelog);
  }

  private KeyedRecords open(List<BatchSource> runs, LongSupplier runBytes) {
    Rewrites.Output changes = changelog;
    if (changes == null) {
      return merge.merge(runs, dropDelete, older);
    }
    var target =
        new StoredChanges.Target(
            (batch, from, to) ->
                changes.write(batch, from, to, runBytes.getAsLong() + bytesOf(data)),
            topLevel);
    return merge.merge(runs, dropDelete, older, target);
  }

  private static long bytesOf(Rewrites.@Nullable Output output) {
    return output == null ? 0 : output.retainedBytes();
  }
}
