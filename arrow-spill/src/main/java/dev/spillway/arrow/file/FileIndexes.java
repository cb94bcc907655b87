package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.PaimonValues;
import java.io.IOException;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.fileindex.bloomfilter.BloomFilterFileIndexFactory;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileIndexWriter;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.options.Options;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The indexes of one data file, by Paimon's own writer, which is given the indexed columns only.
 */
final class FileIndexes {
  // Paimon's writers do not tell their size. This is a bitmap's or a bit slice's share of a row.
  private static final long BYTES_PER_ROW = 8;

  private final DataFileIndexWriter writer;
  private final RowType valueType;
  private final int firstValue;
  private final int[] columns;
  private final GenericRow values;
  private long fixedBytes;
  private long bytesPerRow;
  private long rows;

  private FileIndexes(FileShape shape, DataFileIndexWriter writer) {
    this.writer = writer;
    this.valueType = shape.layout().valueType();
    this.firstValue = shape.fileType().getFieldCount() - valueType.getFieldCount();
    this.values = new GenericRow(valueType.getFieldCount());
    this.columns =
        shape.indexes().entrySet().stream()
            .mapToInt(index -> valueType.getFieldIndex(index.getKey().getColumnName()))
            .distinct()
            .toArray();
    shape.indexes().entrySet().forEach(column -> column.getValue().forEach(this::estimate));
  }

  /** Null if files of this shape have no index. */
  static @Nullable FileIndexes of(FileShape shape, Path dataFile) {
    DataFileIndexWriter writer =
        DataFileIndexWriter.create(
            shape.table().fileIO(),
            DataFilePathFactory.dataFileToFileIndexPath(dataFile),
            shape.layout().valueType(),
            shape.indexes());
    return writer == null ? null : new FileIndexes(shape, writer);
  }

  /** The batch starts with the file's columns. */
  void add(Batch batch, int from, int to) {
    for (int row = from; row < to; row++) {
      for (int column : columns) {
        values.setField(
            column,
            PaimonValues.get(batch.column(firstValue + column), valueType.getTypeAt(column), row));
      }
      writer.write(values);
    }
    rows += to - from;
  }

  long retainedBytes() {
    return fixedBytes + rows * bytesPerRow;
  }

  DataFileIndexWriter.FileIndexResult finish() throws IOException {
    writer.close();
    return writer.result();
  }

  private void estimate(String kind, Options options) {
    if (kind.equals(BloomFilterFileIndexFactory.BLOOM_FILTER)) {
      double bitsPerItem = -Math.log(options.getDouble("fpp", 0.1)) / Math.pow(Math.log(2), 2);
      fixedBytes += (long) (options.getInteger("items", 1_000_000) * bitsPerItem / Byte.SIZE);
    } else {
      bytesPerRow += BYTES_PER_ROW;
    }
  }
}
