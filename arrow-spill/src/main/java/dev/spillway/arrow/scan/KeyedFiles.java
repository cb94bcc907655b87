package dev.spillway.arrow.scan;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.ApplyDeletionVectorReader;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.format.FileFormatDiscover;
import org.apache.paimon.format.FormatReaderContext;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.io.DataFileRecordReader;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.partition.PartitionUtils;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.reader.FileRecordReader;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyTableUtils;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.FormatReaderMapping;
import org.jspecify.annotations.Nullable;

/**
 * Opens a primary-key table's data files as batches of stored records: the key columns, the
 * sequence number, the kind, and then the chosen value columns in today's types.
 */
public final class KeyedFiles {
  private final FileStoreTable table;
  private final CoreOptions options;
  private final RowType recordType;
  private final int keyCount;
  private final FormatReaderMapping.Builder mappings;
  private final Map<Long, TableSchema> schemas = new HashMap<>();

  /**
   * Prepares to read these value columns, which may be none.
   *
   * @param filters by the table's column names. They only skip pages, so other records come too.
   */
  public KeyedFiles(FileStoreTable table, RowType valueType, List<Predicate> filters) {
    this(table, filters, keys -> KeyValue.createKeyValueFields(keys, valueType.getFields()));
  }

  /** Decodes only the key columns. Every record's sequence number and kind are given as zero. */
  public static KeyedFiles keysAlone(FileStoreTable table) {
    return new KeyedFiles(table, List.of(), keys -> keys);
  }

  private KeyedFiles(
      FileStoreTable table,
      List<Predicate> filters,
      UnaryOperator<List<DataField>> withOtherFields) {
    var fields = PrimaryKeyTableUtils.PrimaryKeyFieldsExtractor.EXTRACTOR;
    List<DataField> keys = fields.keyFields(table.schema());
    this.table = table;
    this.options = table.coreOptions();
    this.recordType = new RowType(withOtherFields.apply(keys));
    this.keyCount = keys.size();
    this.mappings =
        new FormatReaderMapping.Builder(
            FileFormatDiscover.of(options),
            recordType.getFields(),
            schema ->
                KeyValue.createKeyValueFields(fields.keyFields(schema), fields.valueFields(schema)),
            filters,
            null,
            null);
    schemas.put(table.schema().id(), table.schema());
  }

  /**
   * The file's records in key order.
   *
   * @param deleted the positions to leave out, if any
   * @param withPositions whether a last BIGINT column holds each record's place in the file
   */
  public BatchSource open(
      BinaryRow partition,
      int bucket,
      DataFileMeta file,
      @Nullable DeletionVector deleted,
      boolean withPositions,
      BufferAllocator allocator)
      throws IOException {
    FileRecordReader<InternalRow> rows = read(partition, bucket, file);
    if (deleted != null && !deleted.isEmpty()) {
      rows = new ApplyDeletionVectorReader(rows, deleted);
    }
    BatchSource records = new ReaderBatches(rows, recordType, withPositions, allocator);
    if (recordType.getFieldCount() == keyCount) {
      return new BareKeys(
          records, keyCount, Batch.of(List.of(DataTypes.BIGINT(), DataTypes.INT()), allocator));
    }
    boolean orderedBySnapshot =
        options.snapshotSequenceOrdering() && file.fileSource().orElseThrow() == FileSource.APPEND;
    return orderedBySnapshot
        ? new SameSequence(records, keyCount, file.minSequenceNumber())
        : records;
  }

  private FileRecordReader<InternalRow> read(BinaryRow partition, int bucket, DataFileMeta file)
      throws IOException {
    // One for each file: a mapping's nested casts reuse their results, so two readers cannot share
    // it.
    FormatReaderMapping mapping =
        mappings.build(
            DataFilePathFactory.formatIdentifier(file.fileName()),
            table.schema(),
            schemas.computeIfAbsent(file.schemaId(), id -> table.schemaManager().schema(id)));
    Path path =
        table.store().pathFactory().createDataFilePathFactory(partition, bucket).toPath(file);
    return new DataFileRecordReader(
        table.rowType(),
        mapping.getReaderFactory(),
        new FormatReaderContext(table.fileIO(), path, file.fileSize(), null, null),
        options.scanIgnoreCorruptFile(),
        options.scanIgnoreLostFile(),
        mapping.getIndexMapping(),
        mapping.getCastMapping(),
        PartitionUtils.create(mapping.getPartitionPair(), partition),
        /* rowTrackingEnabled= */ false,
        /* firstRowId= */ null,
        /* maxSequenceNumber= */ -1,
        Map.of());
  }

  /** Puts zeros where records have their sequence number and kind. */
  private record BareKeys(BatchSource keys, int keyCount, Batch zeros) implements BatchSource {
    @Override
    public @Nullable Batch next() throws IOException {
      Batch batch = keys.next();
      if (batch == null) {
        return null;
      }
      for (Column column : zeros.columns()) {
        column.clear();
        ((FixedColumn) column).appendRepeated(0, batch.rows());
      }
      List<Column> columns = new ArrayList<>(batch.columns());
      columns.addAll(keyCount, zeros.columns());
      return new Batch(columns);
    }

    @Override
    public void close() throws IOException {
      Closing.all(List.of(keys, zeros));
    }
  }

  /** Under {@code sequence.snapshot-ordering}, a new file's records all count as its snapshot's. */
  private record SameSequence(BatchSource records, int column, long sequence)
      implements BatchSource {
    @Override
    public @Nullable Batch next() throws IOException {
      Batch batch = records.next();
      if (batch != null) {
        int rows = batch.rows();
        batch.column(column).clear();
        ((FixedColumn) batch.column(column)).appendRepeated(sequence, rows);
      }
      return batch;
    }

    @Override
    public void close() throws IOException {
      records.close();
    }
  }
}
