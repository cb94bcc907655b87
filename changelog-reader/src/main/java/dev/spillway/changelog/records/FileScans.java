package dev.spillway.changelog.records;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.split.BucketFile;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueSerializer;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.PrimaryKeyTableUtils.PrimaryKeyFieldsExtractor;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** Scans the data files of a primary-key table. */
public final class FileScans {
  /** Key types that Parquet's statistics order exactly as Paimon does. */
  private static final Set<DataTypeRoot> PRUNABLE =
      EnumSet.of(
          DataTypeRoot.INTEGER, DataTypeRoot.BIGINT, DataTypeRoot.DATE, DataTypeRoot.VARCHAR);

  private final RowLayout layout;
  private final RowType keyType;
  private final FileReaders records;
  private final FileReaders keysAlone;
  private final boolean orderedBySnapshot;

  public FileScans(SourceTable table, RowLayout layout, ReadMetrics metrics) {
    this.layout = layout;
    this.keyType = new RowType(PrimaryKeyFieldsExtractor.EXTRACTOR.keyFields(table.schema()));
    this.records = readers(table, keyType, layout.rowType(), metrics);
    this.keysAlone = readers(table, keyType, RowType.of(), metrics);
    this.orderedBySnapshot = table.store().options().snapshotSequenceOrdering();
  }

  /** Every record of the part. */
  public RecordCursor scan(FilePart part, boolean historical) throws IOException {
    return cursor(records.open(part, List.of(), historical), part.meta());
  }

  /** At least the records within the span. Pages outside it are skipped where that is possible. */
  public RecordCursor within(FilePart part, KeySpan span) throws IOException {
    return cursor(records.open(part, range(part.meta(), span), true), part.meta());
  }

  /** Whether {@link #within} would decode more than this many rows, found from the keys alone. */
  public boolean decodesMoreThan(long rows, BucketFile file, KeySpan span) throws IOException {
    List<Predicate> range = range(file.meta(), span);
    if (range.isEmpty()) {
      return file.meta().rowCount() > rows;
    }
    try (RowSource keys = keysAlone.open(FilePart.whole(file), range, false)) {
      for (long read = 0; read <= rows; read++) {
        if (keys.next() == null) {
          return false;
        }
      }
      return true;
    }
  }

  private RecordCursor cursor(FileRows rows, DataFileMeta file) {
    KeyValueSerializer serializer = new KeyValueSerializer(keyType, layout.rowType());
    Function<InternalRow, KeyValue> stored = row -> serializer.fromRow(row).setLevel(file.level());
    // Such a commit stamps its snapshot over the sequence numbers of a new file.
    boolean stamped = orderedBySnapshot && file.fileSource().orElseThrow() == FileSource.APPEND;
    return new ScanCursor(
        rows, stamped ? row -> stamp(stored.apply(row), file) : stored, layout.keyOrder());
  }

  private static KeyValue stamp(KeyValue record, DataFileMeta file) {
    record.setSequenceNumber(file.minSequenceNumber());
    return record;
  }

  private static FileReaders readers(
      SourceTable table, RowType keyType, RowType valueType, ReadMetrics metrics) {
    RowType readType =
        new RowType(KeyValue.createKeyValueFields(keyType.getFields(), valueType.getFields()));
    return new FileReaders(table, readType, FileScans::storedFields, metrics);
  }

  private static List<DataField> storedFields(TableSchema schema) {
    return KeyValue.createKeyValueFields(
        PrimaryKeyFieldsExtractor.EXTRACTOR.keyFields(schema),
        PrimaryKeyFieldsExtractor.EXTRACTOR.valueFields(schema));
  }

  /** Bounds on the first key column, or nothing where they cannot narrow the scan exactly. */
  private List<Predicate> range(DataFileMeta file, KeySpan span) {
    int column = layout.keyColumns().get(0);
    DataType type = layout.rowType().getTypeAt(column);
    boolean coversFile =
        layout.keyOrder().compare(span.min(), file.minKey()) <= 0
            && layout.keyOrder().compare(span.max(), file.maxKey()) >= 0;
    if (coversFile
        || !PRUNABLE.contains(type.getTypeRoot())
        || !file.fileFormat().equals(CoreOptions.FILE_FORMAT_PARQUET)
        // Parquet's filters take a dot for a path, find no such column, and so drop every row.
        || records.schema(file.schemaId()).trimmedPrimaryKeys().get(0).contains(".")) {
      return List.of();
    }
    InternalRow.FieldGetter first = InternalRow.createFieldGetter(type.nullable(), 0);
    Object min = first.getFieldOrNull(span.min());
    Object max = first.getFieldOrNull(span.max());
    if (!reachesParquetUnchanged(min) || !reachesParquetUnchanged(max)) {
      return List.of();
    }
    PredicateBuilder predicates = new PredicateBuilder(layout.rowType());
    return List.of(predicates.greaterOrEqual(column, min), predicates.lessOrEqual(column, max));
  }

  /** Text passes through a Java string on the way, which replaces bytes that are not UTF-8. */
  private static boolean reachesParquetUnchanged(@Nullable Object bound) {
    return bound instanceof BinaryString text
        ? BinaryString.fromString(text.toString()).equals(text)
        : bound != null;
  }
}
