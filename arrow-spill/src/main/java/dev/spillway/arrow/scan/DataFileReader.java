package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.parquet.read.ParquetBatches;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.ApplyDeletionVectorReader;
import org.apache.paimon.fileindex.FileIndexResult;
import org.apache.paimon.fileindex.bitmap.BitmapIndexResult;
import org.apache.paimon.format.FileFormatDiscover;
import org.apache.paimon.format.FormatReaderContext;
import org.apache.paimon.format.FormatReaderFactory;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.io.DataFileRecordReader;
import org.apache.paimon.io.FileIndexEvaluator;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.options.MemorySize;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.reader.EmptyRecordReader;
import org.apache.paimon.reader.FileRecordReader;
import org.apache.paimon.schema.SchemaEvolutionUtil;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyTableUtils.PrimaryKeyFieldsExtractor;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.FileStorePathFactory;
import org.apache.paimon.utils.FileUtils;
import org.apache.paimon.utils.FormatReaderMapping;
import org.apache.paimon.utils.InternalRowUtils;
import org.apache.paimon.utils.RoaringBitmap32;

/**
 * The one way from a data file to batches, in today's types. Our decoder reads Parquet. Paimon's
 * reader takes other formats, values that need a cast, and layouts that its Java writer never
 * makes.
 *
 * <p>Filters are by today's column names. A row that fails them may be left out or not. A batch may
 * hold one column twice, so it must not be changed.
 */
public final class DataFileReader {
  private static final MemorySize USUAL_ROW_GROUP = MemorySize.ofMebiBytes(128);

  private enum Shape {
    ROWS,
    RECORDS,
    KEYS
  }

  private final FileStoreTable table;
  private final CoreOptions options;
  private final FileStorePathFactory paths;
  private final Shape shape;
  private final RowType values;
  private final List<Predicate> filters;
  private final ReadContext context;
  private final Map<Long, TableSchema> schemas = new HashMap<>();
  private FileIO fileIO;

  private DataFileReader(
      FileStoreTable table,
      Shape shape,
      RowType values,
      List<Predicate> filters,
      ReadContext context) {
    this.table = table;
    this.options = table.coreOptions();
    this.paths = table.store().pathFactory();
    this.shape = shape;
    this.values = values;
    this.filters = filters;
    this.context = context;
    this.fileIO = table.fileIO();
    schemas.put(table.schema().id(), table.schema());
  }

  /** Rows of these columns. With row tracking, they may include its two. */
  public static DataFileReader ofRows(
      FileStoreTable table, RowType type, List<Predicate> filters, ReadContext context) {
    return new DataFileReader(table, Shape.ROWS, type, filters, context);
  }

  /** A primary-key table's records: the keys, the sequence number, the kind, and these values. */
  public static DataFileReader ofRecords(
      FileStoreTable table, RowType values, List<Predicate> filters, ReadContext context) {
    return new DataFileReader(table, Shape.RECORDS, values, filters, context);
  }

  /** Records without values, whose sequence numbers and kinds are given as zero. */
  public static DataFileReader ofKeys(
      FileStoreTable table, List<Predicate> filters, ReadContext context) {
    return new DataFileReader(table, Shape.KEYS, RowType.of(), filters, context);
  }

  /** Makes this reader open its files with another file system than the table's. */
  public DataFileReader through(FileIO other) {
    fileIO = other;
    return this;
  }

  public Path pathOf(BinaryRow partition, int bucket, DataFileMeta file) {
    return paths.createDataFilePathFactory(partition, bucket).toPath(file);
  }

  /** The rows in the file's order. */
  public BatchSource open(BinaryRow partition, int bucket, DataFileMeta file, Rows asked)
      throws IOException {
    DataFilePathFactory folder = paths.createDataFilePathFactory(partition, bucket);
    TableSchema written =
        schemas.computeIfAbsent(file.schemaId(), id -> table.schemaManager().schema(id));
    Rows rows = shape == Shape.ROWS ? byFileIndex(asked, folder, file, written) : asked;
    FileLayout layout = layoutOf(partition, file, rows.positions());
    BatchSource stored;
    if (rows.chosen() != null && rows.chosen().isEmpty()) {
      stored =
          new ReaderBatches(new EmptyRecordReader<>(), RowType.of(), true, context.allocator());
    } else {
      Path path = folder.toPath(file);
      Optional<ParquetBatches> decoded = decode(path, file, written, layout, rows);
      if (context.isScan && fileIO.isObjectStore()) {
        decoded.ifPresent(ParquetBatches::sweepRowGroups);
      }
      stored = decoded.isPresent() ? decoded.get() : byPaimon(path, file, written, layout, rows);
    }
    long rowGroup =
        options
            .toConfiguration()
            .getOptional(CoreOptions.FILE_BLOCK_SIZE)
            .orElse(USUAL_ROW_GROUP)
            .getBytes();
    return new FileBatches(stored, layout, file, rowGroup, context);
  }

  private FileLayout layoutOf(BinaryRow partition, DataFileMeta file, boolean withPositions) {
    FileLayout layout = new FileLayout(context.allocator());
    if (shape != Shape.ROWS) {
      // From the values, as in Paimon: a thin file has no other copy of its keys.
      table.schema().trimmedPrimaryKeysFields().forEach(layout::addStored);
    }
    if (shape == Shape.KEYS) {
      layout.addConstant(SpecialFields.SEQUENCE_NUMBER.type(), 0L);
      layout.addConstant(SpecialFields.VALUE_KIND.type(), (byte) 0);
    } else if (shape == Shape.RECORDS) {
      if (options.snapshotSequenceOrdering()
          && file.fileSource().orElseThrow() == FileSource.APPEND) {
        // A new file's records all count as its snapshot's.
        layout.addConstant(SpecialFields.SEQUENCE_NUMBER.type(), file.minSequenceNumber());
      } else {
        layout.addStored(SpecialFields.SEQUENCE_NUMBER);
      }
      layout.addStored(SpecialFields.VALUE_KIND);
    }
    for (DataField field : values.getFields()) {
      int partitionField = table.partitionKeys().indexOf(field.name());
      Long firstRowId = file.firstRowId();
      if (partitionField >= 0) {
        layout.addConstant(
            field.type(), InternalRowUtils.get(partition, partitionField, field.type()));
      } else if (field.id() == SpecialFields.ROW_ID.id() && firstRowId != null) {
        layout.addTracked(field, firstRowId, 1);
      } else if (field.id() == SpecialFields.SEQUENCE_NUMBER.id() && options.rowTrackingEnabled()) {
        layout.addTracked(field, file.maxSequenceNumber(), 0);
      } else {
        layout.addStored(field);
      }
    }
    if (withPositions) {
      layout.addPositions();
    }
    return layout;
  }

  private Rows byFileIndex(
      Rows rows, DataFilePathFactory folder, DataFileMeta file, TableSchema written)
      throws IOException {
    boolean hasIndex = file.embeddedIndex() != null || !file.extraFiles().isEmpty();
    if (!hasIndex || filters.isEmpty() || !options.fileIndexReadEnabled()) {
      return rows;
    }
    List<Predicate> then =
        written.id() == table.schema().id()
            ? filters
            : SchemaEvolutionUtil.devolveFilters(
                table.schema().fields(), written.fields(), filters, false);
    List<Predicate> onData =
        PredicateBuilder.excludePredicateWithFields(then, Set.copyOf(written.partitionKeys()));
    FileIndexResult found =
        FileIndexEvaluator.evaluate(
            fileIO, written, onData, null, null, folder, file, rows.deleted());
    if (!found.remain()) {
      return rows.only(new RoaringBitmap32());
    }
    return found instanceof BitmapIndexResult bitmap ? rows.only(bitmap.get()) : rows;
  }

  private Optional<ParquetBatches> decode(
      Path path, DataFileMeta file, TableSchema written, FileLayout layout, Rows rows)
      throws IOException {
    if (!CoreOptions.FILE_FORMAT_PARQUET.equals(file.fileFormat())
        || file.rowCount() >= Integer.MAX_VALUE
        || options.scanIgnoreCorruptFile()
        || options.scanIgnoreLostFile()) {
      return Optional.empty();
    }
    ParquetBatches.Request request =
        new ParquetBatches.Request(
            layout.storedType(),
            new RowType(fieldsInFile(written)),
            filters,
            rows.toBits((int) file.rowCount()),
            layout.needsPositions());
    try {
      return ParquetBatches.open(fileIO, path, file.fileSize(), request, context.allocator());
    } catch (FileNotFoundException e) {
      // Paimon's message tells how a file comes to be missing.
      throw (FileNotFoundException) FileUtils.newFileNotFoundException(path).initCause(e);
    }
  }

  private BatchSource byPaimon(
      Path path, DataFileMeta file, TableSchema written, FileLayout layout, Rows rows)
      throws IOException {
    RowType wanted = layout.storedType();
    RowType type =
        ReplacedStructs.anchored(
            written.logicalRowType(),
            PrunedBatches.whole(
                wanted, table.rowType(), field -> !written.fields().contains(field)));
    // One for each file: a mapping's nested casts reuse their results.
    FormatReaderMapping mapping =
        new FormatReaderMapping.Builder(
                FileFormatDiscover.of(options),
                type.getFields(),
                this::fieldsInFile,
                PaimonFilters.safe(filters),
                null,
                null)
            .build(file.fileFormat(), table.schema(), written);
    FormatReaderFactory readers = mapping.getReaderFactory();
    FileRecordReader<InternalRow> reader =
        new DataFileRecordReader(
            type,
            OrcZeros.areAtRisk(file.fileFormat(), written.logicalRowType())
                ? OrcZeros.keptBy(readers)
                : readers,
            new FormatReaderContext(fileIO, path, file.fileSize(), rows.chosen(), null),
            options.scanIgnoreCorruptFile(),
            options.scanIgnoreLostFile(),
            mapping.getIndexMapping(),
            mapping.getCastMapping(),
            /* partitionInfo= */ null,
            /* rowTrackingEnabled= */ false,
            /* firstRowId= */ null,
            /* maxSequenceNumber= */ -1,
            Map.of());
    if (rows.deleted() != null) {
      reader = new ApplyDeletionVectorReader(reader, rows.deleted());
    }
    BatchSource batches =
        new ReaderBatches(reader, type, layout.needsPositions(), context.allocator());
    return PrunedBatches.of(batches, type, wanted, context.allocator());
  }

  private List<DataField> fieldsInFile(TableSchema schema) {
    if (shape != Shape.ROWS) {
      var fields = PrimaryKeyFieldsExtractor.EXTRACTOR;
      return KeyValue.createKeyValueFields(fields.keyFields(schema), fields.valueFields(schema));
    }
    return options.rowTrackingEnabled()
        ? SpecialFields.rowTypeWithRowTracking(schema.logicalRowType(), true, true).getFields()
        : schema.fields();
  }
}
