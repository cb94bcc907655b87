package dev.spillway.arrow.compact;

import org.apache.paimon.types.RowType;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.scan.ReaderBatches;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.paimon.AppendOnlyFileStore;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.deletionvectors.BucketedDvMaintainer;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.operation.BucketedAppendFileStoreWrite;
import org.apache.paimon.operation.RawFileSplitRead;
import org.apache.paimon.utils.IOExceptionSupplier;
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
    Map<String, IOExceptionSupplier<DeletionVector>> deleted = new HashMap<>();
    for (DataFileMeta file : inputs) {
      deleted.put(file.fileName(), () -> vectors == null ? null : vectors.apply(file.fileName()));
    }
    RawFileSplitRead read = ((AppendOnlyFileStore) rewrites.table.store()).newRead();
    RowType columns = rewrites.shape(0).layout().valueType();
    read.withReadType(columns);
    long readerBytes = rewrites.readerBytes(inputs);
    try (Rewrites.Output output =
            rewrites.newOutput(partition, bucket, 0, inputs.get(0).minSequenceNumber());
        BatchSource rows =
            new ReaderBatches(
                read.createReader(partition, bucket, inputs, deleted),
                columns,
                false,
                rewrites.allocator)) {
      output.copy(rows, () -> readerBytes);
      return output.finish();
    }
  }
}
