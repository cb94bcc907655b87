package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.FixedColumn;
import java.io.IOException;
import java.util.List;
import java.util.function.IntConsumer;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.RoaringBitmap32;

/**
 * Narrows a file's rows by a test of a few columns that only the engine can make, before the others
 * are decoded.
 */
public final class KeysFirst {
  /** Which rows are wanted. It serves one thread. */
  public interface Test {
    RowType columns();

    /** Gives the numbers of the rows that pass. The batch starts with the {@link #columns}. */
    void judge(Batch batch, IntConsumer passing);
  }

  private final Test test;
  private final DataFileReader keys;
  private final boolean judgesWholeKeys;

  KeysFirst(FileStoreTable table, Test test, ReadContext context) {
    this.test = test;
    this.keys = DataFileReader.ofRows(table, test.columns(), List.of(), context.uncounted());
    this.judgesWholeKeys = table.primaryKeys().containsAll(test.columns().getFieldNames());
  }

  /** Whether all records of a key get one verdict, so that it may be given before a merge. */
  boolean judgesWholeKeys() {
    return judgesWholeKeys;
  }

  Rows narrow(DataSplit split, DataFileMeta file, Rows rows) throws IOException {
    if (file.rowCount() >= Integer.MAX_VALUE) {
      return rows;
    }
    var passing = new RoaringBitmap32();
    try (BatchSource batches =
        keys.open(split.partition(), split.bucket(), file, rows.withPositions())) {
      for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
        var positions = (FixedColumn) batch.column(test.columns().getFieldCount());
        test.judge(batch, row -> passing.add((int) positions.longAt(row)));
      }
    }
    return rows.only(passing);
  }
}
