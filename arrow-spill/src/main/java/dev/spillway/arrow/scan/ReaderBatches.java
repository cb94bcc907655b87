package dev.spillway.arrow.scan;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.columnar.ColumnarRow;
import org.apache.paimon.data.columnar.ColumnarRowIterator;
import org.apache.paimon.data.columnar.VectorizedColumnBatch;
import org.apache.paimon.data.columnar.VectorizedRowIterator;
import org.apache.paimon.deletionvectors.ApplyDeletionFileRecordIterator;
import org.apache.paimon.deletionvectors.DeletionVectorJudger;
import org.apache.paimon.fs.Path;
import org.apache.paimon.reader.FileRecordIterator;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.reader.RecordReader.RecordIterator;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of any of Paimon's readers as batches. Where the reader has vectors they are copied a
 * column at a time; casts, limits and merges hide them, and are copied a row at a time. A batch
 * never spans two files.
 */
public final class ReaderBatches implements BatchSource {
  private static final int BATCH_ROWS = 1024;
  private static final int NESTED_SLICE = 8;
  private static final long BATCH_BYTES = 4 << 20;
  private static final long MIN_COLUMN_BYTES = 16 << 10;

  private final RecordReader<InternalRow> reader;

  private final Batch batch;
  private final @Nullable FixedColumn positions;
  private final ValueCopier[] values;
  private final @Nullable VectorCopier[] vectors;
  private final boolean isFlat;
  private @Nullable RecordIterator<InternalRow> current;

  /** The rows of {@link #current} that are copied, or -1 once its rows have run out. */
  private int taken;

  private boolean ended;

  /**
   * Takes over the reader. {@code withPositions} adds a last BIGINT: the row's place in its file.
   */
  public ReaderBatches(
      RecordReader<InternalRow> reader,
      RowType type,
      boolean withPositions,
      BufferAllocator allocator) {
    this.reader = reader;
    List<DataType> types = ((RowType) PhysicalType.heldAs(type)).getFieldTypes();
    List<DataType> all = new ArrayList<>(types);
    if (withPositions) {
      all.add(DataTypes.BIGINT());
    }
    this.batch = Batch.of(all, allocator);
    this.positions = withPositions ? (FixedColumn) batch.column(types.size()) : null;
    this.values = new ValueCopier[types.size()];
    Arrays.setAll(values, i -> new ValueCopier(types.get(i), batch.column(i)));
    this.vectors = new VectorCopier[types.size()];
    for (int i = 0; i < vectors.length; i++) {
      vectors[i] = VectorCopier.of(types.get(i), batch.column(i));
    }
    this.isFlat = batch.columns().stream().allMatch(column -> column.children().isEmpty());
  }

  @Override
  public @Nullable Batch next() throws IOException {
    batch.reset(2 * BATCH_BYTES);
    while (batch.rows() == 0 && !ended) {
      if (current == null || !copyFrom(current)) {
        release();
        current = reader.readBatch();
        taken = 0;
        ended = current == null;
      }
    }
    return batch.rows() == 0 ? null : batch;
  }

  /** The file of the last batch, if the reader tells. */
  public @Nullable Path file() {
    return current instanceof FileRecordIterator<?> rows ? rows.filePath() : null;
  }

  @Override
  public void close() throws IOException {
    ended = true;
    Closing.all(List.<AutoCloseable>of(this::release, reader, batch));
  }

  private void release() {
    if (current != null) {
      current.releaseBatch();
      current = null;
    }
  }

  /** Copies some more of the rows, or returns false if none are left. */
  private boolean copyFrom(RecordIterator<InternalRow> rows) throws IOException {
    if (rows instanceof ApplyDeletionFileRecordIterator live && hasVectors(live.iterator())) {
      return copyVectors((ColumnarRowIterator) live.iterator(), live.deletionVector());
    }
    return hasVectors(rows) ? copyVectors((ColumnarRowIterator) rows, null) : copyRows(rows);
  }

  /**
   * By exact class, since a subclass may change the rows. Row ids answer only for the current row.
   */
  public static boolean hasVectors(RecordIterator<InternalRow> rows) {
    return (rows.getClass() == ColumnarRowIterator.class
            || rows.getClass() == VectorizedRowIterator.class)
        && Arrays.stream(((ColumnarRowIterator) rows).batch().columns)
            .noneMatch(vector -> vector.getClass().getNestHost() == ColumnarRowIterator.class);
  }

  private boolean copyRows(RecordIterator<InternalRow> rows) throws IOException {
    while (taken >= 0 && batch.rows() < BATCH_ROWS && batch.bytes() < BATCH_BYTES) {
      InternalRow row = rows.next();
      if (row == null) {
        taken = -1;
        break;
      }
      for (int i = 0; i < values.length; i++) {
        values[i].copy(row, i);
      }
      if (positions != null) {
        positions.appendLong(((FileRecordIterator<?>) rows).returnedPosition());
      }
    }
    return batch.rows() > 0;
  }

  private boolean copyVectors(ColumnarRowIterator rows, @Nullable DeletionVectorJudger deleted) {
    VectorizedColumnBatch source = rows.batch();
    while (taken < source.getNumRows() && batch.bytes() < BATCH_BYTES) {
      copySlice(rows, deleted);
    }
    return batch.rows() > 0;
  }

  private void copySlice(ColumnarRowIterator rows, @Nullable DeletionVectorJudger deleted) {
    VectorizedColumnBatch source = rows.batch();
    int end = endOfSlice(source);
    int start = taken;
    // Positions have gaps where a filter skipped pages, so only the iterator knows them.
    for (int row = taken; row < end && (deleted != null || positions != null); row++) {
      rows.next();
      long position = rows.returnedPosition();
      if (deleted != null && deleted.isDeleted(position)) {
        copyRange(source, start, row);
        start = row + 1;
      } else if (positions != null) {
        positions.appendLong(position);
      }
    }
    copyRange(source, start, end);
    taken = end;
  }

  private int endOfSlice(VectorizedColumnBatch source) {
    // What nested values take is only known once they are copied.
    int end = isFlat ? source.getNumRows() : Math.min(source.getNumRows(), taken + NESTED_SLICE);
    for (int i = 0; i < vectors.length; i++) {
      VectorCopier copier = vectors[i];
      if (copier != null) {
        end =
            copier.prepare(
                source.columns[i],
                taken,
                end,
                Math.max(MIN_COLUMN_BYTES, BATCH_BYTES / vectors.length));
      }
    }
    return end;
  }

  private void copyRange(VectorizedColumnBatch source, int from, int to) {
    for (int i = 0; i < values.length && from < to; i++) {
      VectorCopier copier = vectors[i];
      if (copier != null) {
        copier.copy(source.columns[i], from, to);
        continue;
      }
      for (int row = from; row < to; row++) {
        values[i].copy(new ColumnarRow(source, row), i);
      }
    }
  }
}
