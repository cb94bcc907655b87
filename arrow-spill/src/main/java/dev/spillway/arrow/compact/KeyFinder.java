package dev.spillway.arrow.compact;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.OrderedBytes;
import dev.spillway.arrow.merge.RecordLayout;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.merge.RecordOrder;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.utils.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds ascending keys in the files of one level, by reading on through them. A file whose range
 * holds none of the keys is never opened.
 */
final class KeyFinder implements Closeable {
  private final RecordMerge merge;
  private final RecordLayout layout;
  private final List<DataFileMeta> files;
  private final IOFunction<DataFileMeta, BatchSource> opener;

  /** The encoded smallest and largest key of each file in turn. */
  private final BytesColumn bounds;

  private int file;
  private @Nullable BatchSource records;
  private @Nullable Batch chunk;
  private int row;

  /** The opener gives each record's position in its file as a last column. */
  KeyFinder(
      RecordMerge merge,
      List<DataFileMeta> files,
      IOFunction<DataFileMeta, BatchSource> opener,
      BufferAllocator allocator) {
    this.merge = merge;
    this.layout = merge.layout();
    this.files = files;
    this.opener = opener;
    this.bounds = (BytesColumn) PhysicalType.newColumn(DataTypes.BYTES(), allocator);
    OrderedBytes encoding = RecordOrder.keysOf(layout);
    GrowableBytes encoded = new GrowableBytes();
    try (Batch keys = Batch.of(layout.keyType().getFieldTypes(), allocator)) {
      for (DataFileMeta each : files) {
        PaimonValues.appendRow(keys.columns(), layout.keyType(), each.minKey());
        PaimonValues.appendRow(keys.columns(), layout.keyType(), each.maxKey());
      }
      for (int key = 0; key < keys.rows(); key++) {
        encoded.clear();
        encoding.write(keys, key, encoded);
        bounds.appendBytes(encoded.array(), 0, encoded.size());
      }
    }
  }

  /** Moves to the key that starts a row's sort bytes, and tells whether the level has it. */
  boolean seek(BytesColumn sortBytes, int keyRow, int keyLength) throws IOException {
    while (file < files.size() && sortBytes.compare(keyRow, bounds, 2 * file + 1, keyLength) > 0) {
      closeFile();
      file++;
    }
    if (file == files.size() || sortBytes.compare(keyRow, bounds, 2 * file, keyLength) < 0) {
      return false;
    }
    if (records == null) {
      records = merge.run(List.of(files.get(file)), opener);
      chunk = records.next();
    }
    while (chunk != null
        && sortBytes.compare(keyRow, layout.sortBytes(chunk), chunk.rows() - 1, keyLength) > 0) {
      chunk = records.next();
      row = 0;
    }
    if (chunk == null) {
      return false;
    }
    BytesColumn candidates = layout.sortBytes(chunk);
    int order = sortBytes.compare(keyRow, candidates, row, keyLength);
    while (order > 0) {
      order = sortBytes.compare(keyRow, candidates, ++row, keyLength);
    }
    return order == 0;
  }

  /** The file of the record that was found. */
  String fileName() {
    return files.get(file).fileName();
  }

  long position() {
    List<Column> columns = Objects.requireNonNull(chunk).columns();
    return ((FixedColumn) columns.get(columns.size() - 1)).longAt(row);
  }

  void appendTo(Batch block) {
    block.append(Objects.requireNonNull(chunk), row, row + 1);
  }

  @Override
  public void close() throws IOException {
    bounds.close();
    closeFile();
  }

  private void closeFile() throws IOException {
    BatchSource open = records;
    records = null;
    chunk = null;
    row = 0;
    if (open != null) {
      open.close();
    }
  }
}
