package dev.spillway.arrow.compact;

import dev.spillway.arrow.scan.Rows;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import org.apache.paimon.AppendOnlyFileStore;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.append.BucketedAppendCompactManager;
import org.apache.paimon.compact.CompactManager;
import org.apache.paimon.compact.NoopCompactManager;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.deletionvectors.BucketedDvMaintainer;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.operation.BucketedAppendFileStoreWrite;
import org.jspecify.annotations.Nullable;

/**
 * Paimon's writer of an append table, with the one step replaced that copies the chosen files' rows
 * into new files. Its choice of files and its upkeep of deletion vectors stay as they are.
 */
final class AppendRewriter extends BucketedAppendFileStoreWrite {
  private final Rewrites rewrites;

  private AppendRewriter(Rewrites rewrites, AppendOnlyFileStore store, String commitUser) {
    super(
        rewrites.table.fileIO(),
        store.newRead(),
        rewrites.table.schema().id(),
        commitUser,
        rewrites.table.rowType(),
        store.partitionType(),
        store.pathFactory(),
        store.snapshotManager(),
        store.newScan(),
        store.options(),
        store.options().deletionVectorsEnabled()
            ? BucketedDvMaintainer.factory(store.newIndexFileHandler())
            : null,
        rewrites.table.name(),
        rewrites.table.schemaManager());
    this.rewrites = rewrites;
  }

  static AppendRewriter of(Rewrites rewrites, String commitUser) {
    return new AppendRewriter(rewrites, (AppendOnlyFileStore) rewrites.table.store(), commitUser);
  }

  /**
   * A bucket is compacted once. A second round could take the first one's output as its input, and
   * Paimon's writer would then commit that file as both removed and added.
   */
  @Override
  protected CompactManager getCompactManager(
      BinaryRow partition,
      int bucket,
      List<DataFileMeta> files,
      ExecutorService executor,
      @Nullable BucketedDvMaintainer vectors) {
    CoreOptions table = rewrites.table.coreOptions();
    if (table.writeOnly()) {
      return new NoopCompactManager();
    }
    Function<String, DeletionVector> deleted =
        vectors == null ? null : name -> vectors.deletionVectors().get(name);
    return new BucketedAppendCompactManager(
        executor,
        files,
        vectors,
        table.compactionMinFileNum(),
        table.targetFileSize(false),
        table.compactionFileSize(false),
        table.forceRewriteAllFiles(),
        inputs -> compactRewrite(partition, bucket, deleted, inputs),
        null) {
      private boolean triggered;

      @Override
      public void triggerCompaction(boolean full) {
        if (!triggered) {
          super.triggerCompaction(full);
          triggered = taskFuture != null;
        }
      }
    };
  }

  @Override
  public List<DataFileMeta> compactRewrite(
      BinaryRow partition,
      int bucket,
      @Nullable Function<String, DeletionVector> vectors,
      List<DataFileMeta> inputs)
      throws IOException {
    if (inputs.isEmpty()) {
      return List.of();
    }
    try (Rewrites.Output output =
        rewrites.newOutput(partition, bucket, 0, inputs.get(0).minSequenceNumber())) {
      var copy = new AppendCopy(rewrites, partition, bucket, output);
      for (DataFileMeta file : inputs) {
        copy.add(file, Rows.ALL.without(vectors == null ? null : vectors.apply(file.fileName())));
      }
      return output.finish();
    }
  }
}
