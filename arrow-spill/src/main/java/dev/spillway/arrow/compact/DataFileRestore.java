package dev.spillway.arrow.compact;

import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.operation.FileSystemWriteRestore;
import org.apache.paimon.operation.RestoreFiles;
import org.apache.paimon.operation.WriteRestore;
import org.apache.paimon.table.FileStoreTable;

/**
 * Restores a dynamic bucket without its hash index. Loading that costs time and memory in
 * proportion to the bucket's keys, and only serves a writer that is given rows.
 */
final class DataFileRestore implements WriteRestore {
  private final WriteRestore whole;

  DataFileRestore(FileStoreTable table) {
    this.whole =
        new FileSystemWriteRestore(
            table.coreOptions(),
            table.snapshotManager(),
            table.store().newScan(),
            table.store().newIndexFileHandler());
  }

  @Override
  public long latestCommittedIdentifier(String user) {
    return whole.latestCommittedIdentifier(user);
  }

  @Override
  public RestoreFiles restoreFiles(
      BinaryRow partition, int bucket, boolean hashIndex, boolean vectors, boolean keyIndexes) {
    return whole.restoreFiles(partition, bucket, false, vectors, keyIndexes);
  }
}
