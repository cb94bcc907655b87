package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.KeyProjection;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.RecordOrder;
import java.io.IOException;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.io.DataFileMeta;

/**
 * One file of a primary-key table. It takes records in key order, with their key columns also in
 * thin mode.
 */
final class KeyedFileWriter implements FileWriter {
  private final FileShape shape;
  private final RecordLayout layout;
  private final DataFiles.Open file;
  private final KeyProjection keys;
  private BinaryRow minKey = BinaryRow.EMPTY_ROW;
  private BinaryRow maxKey = BinaryRow.EMPTY_ROW;
  private long minSequence = Long.MAX_VALUE;
  private long maxSequence = Long.MIN_VALUE;
  private long retractions;

  KeyedFileWriter(FileShape shape, DataFiles.Open file) {
    this.shape = shape;
    this.layout = shape.layout();
    this.file = file;
    this.keys = shape.keys();
  }

  @Override
  public DataFiles.Open file() {
    return file;
  }

  @Override
  public void accept(Batch batch, int from, int to) throws IOException {
    if (file.rows() == 0) {
      minKey = keys.apply(batch, from).copy();
    }
    maxKey = keys.apply(batch, to - 1).copy();
    FixedColumn sequences = layout.sequences(batch);
    FixedColumn kinds = layout.kinds(batch);
    for (int row = from; row < to; row++) {
      minSequence = Math.min(minSequence, sequences.longAt(row));
      maxSequence = Math.max(maxSequence, sequences.longAt(row));
      retractions += RecordOrder.isRetraction(kinds.intAt(row)) ? 1 : 0;
    }
    int keyCount = layout.keyType().getFieldCount();
    file.write(
        shape.thin() ? new Batch(batch.columns().subList(keyCount, layout.storedCount())) : batch,
        from,
        to);
  }

  @Override
  public DataFileMeta finish() throws IOException {
    DataFiles.Written written = file.finish();
    return DataFileMeta.create(
        written.name(),
        written.size(),
        written.rows(),
        minKey,
        maxKey,
        written.stats().keys(),
        written.stats().values(),
        minSequence,
        maxSequence,
        shape.table().schema().id(),
        shape.level(),
        written.extraFiles(),
        retractions,
        written.index().embeddedIndexBytes(),
        shape.source(),
        written.stats().valueColumns(),
        written.externalPath(),
        /* firstRowId= */ null,
        /* writeCols= */ null);
  }
}
