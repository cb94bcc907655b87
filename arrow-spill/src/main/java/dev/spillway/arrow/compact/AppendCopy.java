package dev.spillway.arrow.compact;

import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.file.FileShape;
import dev.spillway.arrow.parquet.write.StoredRowGroups;
import dev.spillway.arrow.scan.DataFileReader;
import dev.spillway.arrow.scan.Rows;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.utils.RoaringBitmap32;

/**
 * Copies an append table's files into a rewrite's output: large row groups as they are, and the
 * rest decoded.
 */
final class AppendCopy {
  private final FileStoreTable table;
  private final FileShape shape;
  private final BinaryRow partition;
  private final int bucket;
  private final Rewrites.Output output;
  private final DataFileReader files;

  AppendCopy(Rewrites rewrites, BinaryRow partition, int bucket, Rewrites.Output output) {
    this.table = rewrites.table;
    this.shape = rewrites.shape(0);
    this.partition = partition;
    this.bucket = bucket;
    this.output = output;
    this.files =
        DataFileReader.ofRows(table, shape.layout().valueType(), List.of(), rewrites.reads);
  }

  void add(DataFileMeta file, Rows live) throws IOException {
    if (live.deleted() != null || !mayKeepRowGroups(file)) {
      decode(file, live);
      return;
    }
    try (var groups =
        new StoredRowGroups(
            table.fileIO(), files.pathOf(partition, bucket, file), file.fileSize())) {
      long undone = 0;
      long start = 0;
      for (int group = 0; group < groups.count(); start += groups.rows(group++)) {
        if (groups.canStay(group, shape.layout().valueType(), shape.settings())) {
          decode(file, undone, start);
          output.copy(groups, group);
          undone = start + groups.rows(group);
        }
      }
      decode(file, undone, start);
    }
  }

  /** An index and a row's id are made from the rows. */
  private boolean mayKeepRowGroups(DataFileMeta file) {
    CoreOptions options = table.coreOptions();
    return StoredRowGroups.isLarge(file.fileSize(), shape.settings())
        && CoreOptions.FILE_FORMAT_PARQUET.equals(file.fileFormat())
        && file.rowCount() < Integer.MAX_VALUE
        && options.indexColumnsOptions().isEmpty()
        && !options.rowTrackingEnabled()
        && !options.scanIgnoreCorruptFile()
        && !options.scanIgnoreLostFile()
        && table.schemaManager().schema(file.schemaId()).fields().equals(table.schema().fields());
  }

  private void decode(DataFileMeta file, long from, long to) throws IOException {
    if (from < to) {
      decode(file, Rows.ALL.only(RoaringBitmap32.bitmapOfRange(from, to)));
    }
  }

  private void decode(DataFileMeta file, Rows rows) throws IOException {
    try (BatchSource batches = files.open(partition, bucket, file, rows)) {
      output.copy(batches, () -> 0);
    }
  }
}
