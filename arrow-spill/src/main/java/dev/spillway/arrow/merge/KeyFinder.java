package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.utils.IOFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds ascending keys in the files of a sorted run, by reading on through them. A file whose range
 * holds none of the keys is never opened.
 */
public final class KeyFinder implements Closeable {
  private final RecordLayout layout;
  private final List<DataFileMeta> files;
  private final IOFunction<DataFileMeta, BatchSource> opener;
  private final SortColumns sortColumns;
  private final BufferAllocator allocator;

  private int file;

  // The encoded key range of that file, or null until it is asked for.
  private byte @Nullable [] least;
  private byte @Nullable [] greatest;

  private @Nullable BatchSource records;
  private @Nullable Batch chunk;
  private int row;

  // Rows of the chunk that are owed to a block.
  private @Nullable Batch target;
  private int[] taken = new int[0];
  private int takenCount;

  KeyFinder(
      RecordLayout layout,
      List<DataFileMeta> files,
      IOFunction<DataFileMeta, BatchSource> opener,
      SortColumns sortColumns,
      BufferAllocator allocator) {
    this.layout = layout;
    this.files = files;
    this.opener = opener;
    this.sortColumns = sortColumns;
    this.allocator = allocator;
  }

  /**
   * Moves to the key that starts a row's sort bytes, and tells whether the run has it.
   *
   * @param minSequence a file whose records are all older need not be looked into
   */
  public boolean seek(BytesColumn sortBytes, int keyRow, int keyLength, long minSequence)
      throws IOException {
    Batch current = chunk;
    if (current == null || endsBefore(current, sortBytes, keyRow, keyLength)) {
      current = load(sortBytes, keyRow, keyLength, minSequence);
      if (current == null) {
        return false;
      }
    }
    BytesColumn candidates = layout.sortBytes(current);
    int high = current.rows() - 1;
    // Steps double until one passes the key, so that a near key costs little.
    for (int step = 1; row < high; step <<= 1) {
      int probe = Math.min(row + step - 1, (row + high) >>> 1);
      int order = sortBytes.compare(keyRow, candidates, probe, keyLength);
      if (order == 0) {
        row = probe;
        return true;
      } else if (order > 0) {
        row = probe + 1;
      } else {
        high = probe;
      }
    }
    return sortBytes.compare(keyRow, candidates, row, keyLength) == 0;
  }

  /** The file of the record that was found. */
  public String fileName() {
    return files.get(file).fileName();
  }

  /** Its place there, if the opener gives that as a last column. */
  public long position() {
    List<Column> columns = Objects.requireNonNull(chunk).columns();
    return ((FixedColumn) columns.get(columns.size() - 1)).longAt(row);
  }

  public long sequence() {
    return layout.sequences(Objects.requireNonNull(chunk)).longAt(row);
  }

  public boolean isRetraction() {
    return RecordOrder.isRetraction(layout.kinds(Objects.requireNonNull(chunk)).intAt(row));
  }

  /** Appends the record that was found to a block, by {@link #flush} at the latest. */
  public void appendTo(Batch block) {
    if (takenCount == taken.length) {
      taken = Arrays.copyOf(taken, 2 * takenCount + 8);
    }
    taken[takenCount++] = row;
    target = block;
  }

  public void flush() {
    if (takenCount > 0) {
      Objects.requireNonNull(target).gather(Objects.requireNonNull(chunk), taken, 0, takenCount);
      takenCount = 0;
    }
  }

  @Override
  public void close() throws IOException {
    BatchSource open = records;
    records = null;
    chunk = null;
    sortColumns.close();
    if (open != null) {
      open.close();
    }
  }

  private boolean endsBefore(Batch batch, BytesColumn sortBytes, int keyRow, int keyLength) {
    return sortBytes.compare(keyRow, layout.sortBytes(batch), batch.rows() - 1, keyLength) > 0;
  }

  /** The first chunk that ends at the key or after it, unless the key cannot be there. */
  private @Nullable Batch load(BytesColumn sortBytes, int keyRow, int keyLength, long minSequence)
      throws IOException {
    flush();
    chunk = null;
    row = 0;
    if (file == files.size()) {
      return null;
    }
    byte[] key = Arrays.copyOf(sortBytes.bytesAt(keyRow), keyLength);
    while (file < files.size() && isPast(key)) {
      nextFile();
    }
    if (file == files.size()
        || MergeSemantics.newestIn(files.get(file)) < minSequence
        || Arrays.compareUnsigned(key, least) < 0) {
      return null;
    }
    BatchSource source = records == null ? opener.apply(files.get(file)) : records;
    records = source;
    if (source instanceof IndexedRecords indexed) {
      indexed.skipTo(key);
    }
    for (Batch stored = source.next(); stored != null; stored = source.next()) {
      Batch next = sortColumns.addTo(stored, files.get(file).level());
      if (!endsBefore(next, sortBytes, keyRow, keyLength)) {
        chunk = next;
        return next;
      }
    }
    // The rest of the file was deleted or filtered out.
    nextFile();
    return null;
  }

  private boolean isPast(byte[] key) {
    if (greatest == null) {
      try (Batch keys = Batch.of(layout.keyType().getFieldTypes(), allocator)) {
        PaimonValues.appendRow(keys.columns(), layout.keyType(), files.get(file).minKey());
        PaimonValues.appendRow(keys.columns(), layout.keyType(), files.get(file).maxKey());
        least = layout.keyOf(keys, 0);
        greatest = layout.keyOf(keys, 1);
      }
    }
    return Arrays.compareUnsigned(key, greatest) > 0;
  }

  private void nextFile() throws IOException {
    close();
    file++;
    greatest = null;
  }
}
