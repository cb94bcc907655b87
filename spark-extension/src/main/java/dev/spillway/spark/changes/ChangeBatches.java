package dev.spillway.spark.changes;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.DecimalSums;
import dev.spillway.arrow.scan.ReaderBatches;
import dev.spillway.changelog.ChangeErrors;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.spark.vector.SparkBatches;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.reader.RecordReader.RecordIterator;
import org.apache.paimon.spark.util.OptionUtils;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Presents a reader's changes as column batches. Files that are inserted as they are stored stay in
 * columns all the way. The rows of a diff are copied, and a batch of them may span commits.
 */
final class ChangeBatches implements ChangeOutput<ColumnarBatch> {
  private final SourceTable table;
  private final ChangeLayout layout;
  private final ChangeReader reader;
  private final RowType type;
  private final SparkBatches values;
  private final DecimalSums sums;
  private final DescriptionVectors descriptions;
  private final BufferAllocator allocator = new RootAllocator();

  /** What is left of the reader's current step, where that is read as it is stored. */
  private final Queue<DataSplit> stored = new ArrayDeque<>();

  private @Nullable BatchSource source;
  private boolean readsStored;
  private boolean ended;
  private long storedBytes;

  ChangeBatches(ChangeSource source, ChangeReader reader) {
    this.table = source.table();
    this.layout = source.layout();
    this.reader = reader;
    this.type = table.schema().logicalRowType();
    this.values = new SparkBatches(type);
    this.sums = new DecimalSums(table.store().options(), type);
    this.descriptions = new DescriptionVectors(layout);
  }

  static boolean supports(SourceTable table, ChangeLayout layout) {
    return layout != ChangeLayout.BINLOG
        && table.schema().fields().stream().allMatch(field -> PhysicalType.exists(field.type()))
        && !OptionUtils.legacyTimestampMappingEnabled();
  }

  @Override
  public @Nullable ColumnarBatch next() throws IOException {
    descriptions.clear();
    try {
      while (source != null || !ended) {
        BatchSource current = source != null ? source : open();
        source = current;
        Batch batch = current.next();
        if (batch != null) {
          if (readsStored) {
            sums.hideOverflows(batch.columns());
            descriptions.append(RowKind.INSERT, reader.step(), batch.rows());
          }
          return descriptions.around(values.of(batch));
        }
        closeSource();
      }
      return null;
    } catch (FileNotFoundException e) {
      throw ChangeErrors.missingFile(table.name(), reader.step().snapshot(), e);
    }
  }

  @Override
  public long ownInputBytes() {
    return storedBytes;
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.<AutoCloseable>of(this::closeSource, allocator));
  }

  private BatchSource open() throws IOException {
    DataSplit split = stored.poll();
    readsStored = split != null;
    if (split == null) {
      return new ReaderBatches(new Diffs(), type, false, allocator);
    }
    storedBytes += split.dataFiles().stream().mapToLong(DataFileMeta::fileSize).sum();
    return new ReaderBatches(table.paimon().newRead().createReader(split), type, false, allocator);
  }

  private void closeSource() throws IOException {
    BatchSource open = source;
    source = null;
    if (open != null) {
      open.close();
    }
  }

  /** Moves to the next step, and returns whether it is one to diff. */
  private boolean nextStepIsDiffed() throws IOException {
    ended = !reader.nextStep();
    if (!ended) {
      List<DataSplit> inserts = reader.storedInserts();
      if (inserts.stream().allMatch(ChangeBatches::isParquet)) {
        stored.addAll(inserts);
      }
    }
    return !ended && stored.isEmpty();
  }

  private static boolean isParquet(DataSplit split) {
    return split.dataFiles().stream()
        .allMatch(file -> file.fileFormat().equals(CoreOptions.FILE_FORMAT_PARQUET));
  }

  /** The changes of the next steps, up to one that is read as it is stored. */
  private final class Diffs implements RecordReader<InternalRow> {
    private boolean started;

    @Override
    public @Nullable RecordIterator<InternalRow> readBatch() throws IOException {
      boolean first = !started;
      started = true;
      return first && nextStepIsDiffed() ? new DiffRows() : null;
    }

    @Override
    public void close() {}
  }

  private final class DiffRows implements RecordReader.RecordIterator<InternalRow> {
    /** Each row that is given out joins the batch under way. */
    @Override
    public @Nullable InternalRow next() throws IOException {
      do {
        while (reader.nextInStep()) {
          if (layout.shows(reader.kind())) {
            descriptions.append(reader.kind(), reader.step(), 1);
            return reader.row();
          }
        }
      } while (nextStepIsDiffed());
      return null;
    }

    @Override
    public void releaseBatch() {}
  }
}
