package dev.spillway.changelog.cache;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.scan.DataFileReader;
import dev.spillway.arrow.scan.ReadContext;
import dev.spillway.arrow.scan.Rows;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.FilePart;
import dev.spillway.changelog.split.KeySpan;
import java.io.IOException;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;

/** Reads data files from the table, and counts what that costs. */
public final class FileScans {
  /** Key types that Parquet's statistics order exactly as Paimon does. */
  private static final Set<DataTypeRoot> PRUNABLE =
      EnumSet.of(
          DataTypeRoot.INTEGER, DataTypeRoot.BIGINT, DataTypeRoot.DATE, DataTypeRoot.VARCHAR);

  private final SourceTable table;
  private final RowType rowType;
  private final ReadContext context;
  private final ReadMetrics metrics;
  private final FileIO fileIO;
  private final Map<RowType, DataFileReader> rowReaders = new HashMap<>();
  private @Nullable DataFileReader records;

  public FileScans(SourceTable table, ReadContext context, ReadMetrics metrics) {
    this.table = table;
    this.rowType = table.schema().logicalRowType();
    this.context = context;
    this.metrics = metrics;
    this.fileIO = metrics.counting(table.paimon().fileIO());
  }

  /**
   * Some columns of the parts' rows, with one file open at a time.
   *
   * @param historical whether an earlier commit wrote them
   */
  public BatchSource rows(List<FilePart> parts, RowType columns, boolean historical) {
    DataFileReader reader =
        rowReaders.computeIfAbsent(
            columns,
            type ->
                DataFileReader.ofRows(table.paimon(), type, List.of(), context).through(fileIO));
    // A batch counts its rows by a column.
    return new Scan(reader, parts, columns.getFieldCount() == 0, historical);
  }

  /** A primary-key table's records, each with its position. */
  BatchSource records(FilePart part, boolean historical) {
    if (records == null) {
      records = recordReader(List.of());
    }
    return new Scan(records, List.of(part), true, historical);
  }

  /** At least those within the span. Pages outside it are skipped where that is possible. */
  BatchSource recordsWithin(FilePart part, KeySpan span) {
    return new Scan(recordReader(range(part.meta(), span)), List.of(part), true, true);
  }

  /** The same, of which only the keys are decoded. */
  BatchSource keysWithin(FilePart part, KeySpan span, boolean historical) {
    DataFileReader reader =
        DataFileReader.ofKeys(table.paimon(), range(part.meta(), span), context);
    return new Scan(reader.through(fileIO), List.of(part), true, historical);
  }

  /** Whether {@link #recordsWithin} would give more than this many rows. */
  boolean hasMoreThan(long rows, BucketFile file, KeySpan span) throws IOException {
    if (range(file.meta(), span).isEmpty()) {
      return file.meta().rowCount() > rows;
    }
    try (BatchSource keys = keysWithin(FilePart.whole(file), span, false)) {
      for (long read = 0; read <= rows; ) {
        Batch batch = keys.next();
        if (batch == null) {
          return false;
        }
        read += batch.rows();
      }
      return true;
    }
  }

  private DataFileReader recordReader(List<Predicate> filters) {
    return DataFileReader.ofRecords(table.paimon(), rowType, filters, context).through(fileIO);
  }

  /** Bounds on the first key column, or nothing where they cannot narrow the scan exactly. */
  private List<Predicate> range(DataFileMeta file, KeySpan span) {
    int column = rowType.getFieldIndex(table.schema().trimmedPrimaryKeys().get(0));
    DataType type = rowType.getTypeAt(column);
    Comparator<InternalRow> keyOrder = table.keyOrder();
    boolean coversFile =
        keyOrder.compare(span.min(), file.minKey()) <= 0
            && keyOrder.compare(span.max(), file.maxKey()) >= 0;
    if (coversFile
        || !PRUNABLE.contains(type.getTypeRoot())
        || !file.fileFormat().equals(CoreOptions.FILE_FORMAT_PARQUET)) {
      return List.of();
    }
    InternalRow.FieldGetter first = InternalRow.createFieldGetter(type.nullable(), 0);
    Object min = first.getFieldOrNull(span.min());
    Object max = first.getFieldOrNull(span.max());
    if (!reachesParquetUnchanged(min) || !reachesParquetUnchanged(max)) {
      return List.of();
    }
    PredicateBuilder predicates = new PredicateBuilder(rowType);
    return List.of(predicates.greaterOrEqual(column, min), predicates.lessOrEqual(column, max));
  }

  /** Text can pass through a Java string on the way, which replaces bytes that are not UTF-8. */
  private static boolean reachesParquetUnchanged(@Nullable Object bound) {
    return bound instanceof BinaryString text
        ? BinaryString.fromString(text.toString()).equals(text)
        : bound != null;
  }

  private final class Scan implements BatchSource {
    private final DataFileReader reader;
    private final Iterator<FilePart> parts;
    private final Rows all;
    private final boolean historical;
    private @Nullable BatchSource file;
    private double bytesPerRow;
    private long rows;

    Scan(DataFileReader reader, List<FilePart> parts, boolean withPositions, boolean historical) {
      this.reader = reader;
      this.parts = parts.iterator();
      this.all = withPositions ? Rows.ALL.withPositions() : Rows.ALL;
      this.historical = historical;
    }

    @Override
    public @Nullable Batch next() throws IOException {
      Batch batch = file == null ? null : file.next();
      while (batch == null) {
        close();
        if (!parts.hasNext()) {
          return null;
        }
        FilePart part = parts.next();
        BucketId id = part.file().bucket();
        RoaringBitmap32 positions = part.positions();
        bytesPerRow = historical ? part.file().bytesPerRow() : 0;
        file =
            reader.open(
                id.partition(),
                id.bucket(),
                part.meta(),
                positions == null ? all : all.only(positions));
        batch = file.next();
      }
      rows += batch.rows();
      return batch;
    }

    @Override
    public void close() throws IOException {
      metrics.historicalBytes += Math.round(rows * bytesPerRow);
      rows = 0;
      BatchSource open = file;
      file = null;
      if (open != null) {
        open.close();
      }
    }
  }
}
