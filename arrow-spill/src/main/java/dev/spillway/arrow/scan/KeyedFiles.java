package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.BatchSource;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** {@link DataFileReader}'s records, for a caller that accounts for their memory itself. */
public final class KeyedFiles {
  private final Function<ReadContext, DataFileReader> readers;

  public KeyedFiles(FileStoreTable table, RowType valueType, List<Predicate> filters) {
    this(context -> DataFileReader.ofRecords(table, valueType, filters, context));
  }

  private KeyedFiles(Function<ReadContext, DataFileReader> readers) {
    this.readers = readers;
  }

  public static KeyedFiles keysAlone(FileStoreTable table) {
    return new KeyedFiles(context -> DataFileReader.ofKeys(table, List.of(), context));
  }

  public BatchSource open(
      BinaryRow partition,
      int bucket,
      DataFileMeta file,
      @Nullable DeletionVector deleted,
      boolean withPositions,
      BufferAllocator allocator)
      throws IOException {
    return readers
        .apply(ReadContext.uncharged(allocator))
        .open(partition, bucket, file, new Rows(null, null, withPositions).without(deleted));
  }
}
