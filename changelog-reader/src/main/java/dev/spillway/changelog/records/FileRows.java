package dev.spillway.changelog.records;

import java.io.IOException;
import java.util.function.LongConsumer;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.reader.FileRecordIterator;
import org.apache.paimon.reader.FileRecordReader;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;

/** The chosen rows of an open data file, as they are stored. */
final class FileRows implements RowSource {
  private final FileRecordReader<InternalRow> reader;
  private final @Nullable RoaringBitmap32 positions;
  private final @Nullable RowEncoder copier;
  private final LongConsumer rowsRead;
  private @Nullable FileRecordIterator<InternalRow> batch;
  private boolean finished;
  private long position = -1;
  private long decoded;

  /**
   * Takes over the reader.
   *
   * @param copier copies each row, where its values cannot be handed on as they are
   * @param rowsRead is told the number of decoded rows on closing
   */
  FileRows(
      FileRecordReader<InternalRow> reader,
      @Nullable RoaringBitmap32 positions,
      @Nullable RowEncoder copier,
      LongConsumer rowsRead) {
    this.reader = reader;
    this.positions = positions;
    this.copier = copier;
    this.rowsRead = rowsRead;
  }

  @Override
  public @Nullable InternalRow next() throws IOException {
    while (!finished) {
      InternalRow row = batch == null ? null : batch.next();
      if (batch == null || row == null) {
        releaseBatch();
        batch = reader.readBatch();
        finished = batch == null;
        continue;
      }
      decoded++;
      position = batch.returnedPosition();
      if (positions == null || positions.contains((int) position)) {
        return copier == null ? row : copier.encode(row);
      }
    }
    return null;
  }

  /** The last row's place in the file. */
  long position() {
    return position;
  }

  @Override
  public void close() throws IOException {
    rowsRead.accept(decoded);
    try (reader) {
      releaseBatch();
    }
  }

  private void releaseBatch() {
    if (batch != null) {
      batch.releaseBatch();
      batch = null;
    }
  }
}
