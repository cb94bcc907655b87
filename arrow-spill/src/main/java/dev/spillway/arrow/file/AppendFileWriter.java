package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import java.io.IOException;
import java.util.LongSummaryStatistics;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.SpecialFields;

/**
 * One file of an append table. Its rows are numbered on from a given sequence number, unless a
 * table with row tracking rewrites them together with their ids and their own numbers.
 */
final class AppendFileWriter implements FileWriter {
  private final FileShape shape;
  private final DataFiles.Open file;
  private final long firstSequence;
  private final int sequenceColumn;
  private final LongSummaryStatistics storedSequences = new LongSummaryStatistics();

  AppendFileWriter(FileShape shape, DataFiles.Open file, long firstSequence) {
    this.shape = shape;
    this.file = file;
    this.firstSequence = firstSequence;
    int last = shape.fileType().getFieldCount() - 1;
    String lastName = shape.fileType().getFields().get(last).name();
    this.sequenceColumn = lastName.equals(SpecialFields.SEQUENCE_NUMBER.name()) ? last : -1;
  }

  @Override
  public DataFiles.Open file() {
    return file;
  }

  @Override
  public void accept(Batch batch, int from, int to) throws IOException {
    file.write(batch, from, to);
    for (int row = from; sequenceColumn >= 0 && row < to; row++) {
      FixedColumn sequences = (FixedColumn) batch.column(sequenceColumn);
      if (!sequences.isNull(row)) {
        storedSequences.accept(sequences.longAt(row));
      }
    }
  }

  @Override
  public DataFileMeta finish() throws IOException {
    DataFiles.Written written = file.finish();
    long min = firstSequence;
    long max = firstSequence + written.rows() - 1;
    if (sequenceColumn >= 0) {
      // The commit puts its snapshot's id in place of a 0, and a null stands for that id.
      min = storedSequences.getCount() == 0 ? 0 : storedSequences.getMin();
      max = storedSequences.getCount() < written.rows() ? 0 : storedSequences.getMax();
    }
    return DataFileMeta.forAppend(
        written.name(),
        written.size(),
        written.rows(),
        written.stats().values(),
        min,
        max,
        shape.table().schema().id(),
        written.extraFiles(),
        written.index().embeddedIndexBytes(),
        shape.source(),
        written.stats().valueColumns(),
        written.externalPath(),
        /* firstRowId= */ null,
        /* writeCols= */ sequenceColumn >= 0 ? shape.fileType().getFieldNames() : null);
  }
}
