package dev.spillway.changelog.records;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import java.io.IOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.KeyValueFileReaderFactory;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;

/** Scans data files through Paimon's readers, which map old schemas by field id. */
public final class FileScans {
  /** Key types that Parquet's statistics order exactly as Paimon does. */
  private static final Set<DataTypeRoot> PRUNABLE =
      EnumSet.of(
          DataTypeRoot.INTEGER, DataTypeRoot.BIGINT, DataTypeRoot.DATE, DataTypeRoot.VARCHAR);

  private final SourceTable table;
  private final KeyValueFileReaderFactory.Builder builder;
  private final RowLayout layout;
  private final ReadMetrics metrics;
  private final Map<BucketId, KeyValueFileReaderFactory> unfiltered = new HashMap<>();
  private final Map<Long, Boolean> filterableBySchema = new HashMap<>();

  public FileScans(SourceTable table, RowLayout layout, ReadMetrics metrics) {
    this.table = table;
    this.builder = table.store().newReaderFactoryBuilder();
    this.layout = layout;
    this.metrics = metrics;
  }

  /** Every record of the file. */
  public RecordCursor whole(BucketFile file, boolean historical) throws IOException {
    return open(
        unfiltered.computeIfAbsent(file.bucket(), bucket -> factory(builder, bucket, List.of())),
        file,
        historical);
  }

  /** At least the records within the span. Pages outside it are skipped where that is possible. */
  public RecordCursor within(BucketFile file, KeySpan span) throws IOException {
    List<Predicate> range = range(file.meta(), span);
    return range.isEmpty()
        ? whole(file, true)
        : open(factory(builder, file.bucket(), range), file, true);
  }

  /** Whether {@link #within} would decode more than this many rows, found from the keys alone. */
  public boolean decodesMoreThan(long rows, BucketFile file, KeySpan span) throws IOException {
    List<Predicate> range = range(file.meta(), span);
    if (range.isEmpty()) {
      return file.meta().rowCount() > rows;
    }
    try (RecordCursor keys =
        open(factory(builder.copyWithoutValue(), file.bucket(), range), file, false)) {
      for (long read = 0; read <= rows; read++) {
        if (keys.next() == null) {
          return false;
        }
      }
      return true;
    }
  }

  private RecordCursor open(KeyValueFileReaderFactory factory, BucketFile file, boolean historical)
      throws IOException {
    DataFileMeta meta = file.meta();
    double bytesPerRow = historical ? (double) meta.fileSize() / Math.max(1, meta.rowCount()) : 0;
    return new ScanCursor(
        factory.createRecordReader(meta),
        layout.keyOrder(),
        rows -> metrics.historicalBytes += Math.round(rows * bytesPerRow));
  }

  private static KeyValueFileReaderFactory factory(
      KeyValueFileReaderFactory.Builder builder, BucketId bucket, List<Predicate> filters) {
    return builder.build(
        bucket.partition(), bucket.bucket(), fileName -> Optional.empty(), false, filters);
  }

  /** Bounds on the first key column, or nothing where they cannot narrow the scan. */
  private List<Predicate> range(DataFileMeta file, KeySpan span) {
    int column = layout.keyColumns().get(0);
    DataType type = layout.rowType().getTypeAt(column);
    boolean coversFile =
        layout.keyOrder().compare(span.min(), file.minKey()) <= 0
            && layout.keyOrder().compare(span.max(), file.maxKey()) >= 0;
    if (coversFile
        || span.min().isNullAt(0)
        || span.max().isNullAt(0)
        || !PRUNABLE.contains(type.getTypeRoot())
        || !file.fileFormat().equals(CoreOptions.FILE_FORMAT_PARQUET)
        || !filterableBySchema.computeIfAbsent(file.schemaId(), this::hasFilterableKeyName)) {
      return List.of();
    }
    InternalRow.FieldGetter first = InternalRow.createFieldGetter(type, 0);
    PredicateBuilder predicates = new PredicateBuilder(layout.rowType());
    return List.of(
        predicates.greaterOrEqual(column, first.getFieldOrNull(span.min())),
        predicates.lessOrEqual(column, first.getFieldOrNull(span.max())));
  }

  /** Parquet's filters take a dot for a path, find no such column, and so drop every row. */
  private boolean hasFilterableKeyName(long schemaId) {
    TableSchema written =
        schemaId == table.schema().id() ? table.schema() : table.storedSchema(schemaId);
    return !written.trimmedPrimaryKeys().get(0).contains(".");
  }
}
