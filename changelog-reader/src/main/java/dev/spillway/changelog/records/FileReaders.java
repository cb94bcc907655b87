package dev.spillway.changelog.records;

import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.split.BucketFile;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.paimon.format.FileFormatDiscover;
import org.apache.paimon.format.FormatKey;
import org.apache.paimon.format.FormatReaderContext;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFileRecordReader;
import org.apache.paimon.partition.PartitionUtils;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.schema.TableSchema;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.FileStorePathFactory;
import org.apache.paimon.utils.FormatReaderMapping;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;

/** Opens data files through Paimon's readers, which map old schemas by field id. */
final class FileReaders {
  private final SourceTable table;
  private final RowType readType;
  private final Function<TableSchema, List<DataField>> storedFields;
  private final ReadMetrics metrics;
  private final FileIO fileIO;
  private final FileStorePathFactory paths;
  private final FileFormatDiscover formats;
  private final boolean tracksRows;
  private final Map<Long, TableSchema> schemas = new HashMap<>();
  private final Map<FormatKey, FormatReaderMapping> unfiltered = new HashMap<>();

  /** {@code storedFields} gives the columns of a file that was written under a schema. */
  FileReaders(
      SourceTable table,
      RowType readType,
      Function<TableSchema, List<DataField>> storedFields,
      ReadMetrics metrics) {
    this.table = table;
    this.readType = readType;
    this.storedFields = storedFields;
    this.metrics = metrics;
    this.fileIO = metrics.counting(table.paimon().fileIO());
    this.paths = table.store().pathFactory();
    this.formats = FileFormatDiscover.of(table.store().options());
    this.tracksRows = table.store().options().rowTrackingEnabled();
    schemas.put(table.schema().id(), table.schema());
  }

  /**
   * Opens the part's rows. Pages that hold none of them are not read.
   *
   * @param filters skip further pages, but rows that fail them may still come
   */
  FileRows open(FilePart part, List<Predicate> filters, boolean historical) throws IOException {
    BucketFile file = part.file();
    DataFileMeta meta = file.meta();
    FormatReaderMapping mapping =
        filters.isEmpty()
            ? unfiltered.computeIfAbsent(
                new FormatKey(meta.schemaId(), meta.fileFormat()), key -> mapping(meta, filters))
            : mapping(meta, filters);
    // Only the format gets the positions: this reader would walk all of them for each batch.
    var reader =
        new DataFileRecordReader(
            readType,
            whole -> mapping.getReaderFactory().createReader(context(file, part.positions())),
            context(file, null),
            /* ignoreCorruptFiles= */ false,
            /* ignoreLostFiles= */ false,
            mapping.getIndexMapping(),
            mapping.getCastMapping(),
            PartitionUtils.create(mapping.getPartitionPair(), file.bucket().partition()),
            tracksRows,
            meta.firstRowId(),
            meta.maxSequenceNumber(),
            mapping.getSystemFields());
    double bytesPerRow = historical ? file.bytesPerRow() : 0;
    return new FileRows(
        reader,
        part.positions(),
        castsNestedValues(meta) ? new RowEncoder(readType, 0) : null,
        rows -> metrics.historicalBytes += Math.round(rows * bytesPerRow));
  }

  TableSchema schema(long id) {
    return schemas.computeIfAbsent(id, table::storedSchema);
  }

  private FormatReaderContext context(BucketFile file, @Nullable RoaringBitmap32 positions) {
    Path path = file.path(paths);
    return new FormatReaderContext(fileIO, path, file.meta().fileSize(), positions, null);
  }

  private FormatReaderMapping mapping(DataFileMeta file, List<Predicate> filters) {
    return new FormatReaderMapping.Builder(
            formats, readType.getFields(), storedFields, filters, null, null)
        .build(file.fileFormat(), table.schema(), schema(file.schemaId()));
  }

  /**
   * Paimon's cast of a struct, an array or a map returns the same object for every value: in every
   * file of a schema, and for every element of an array. No two of them can be held at once.
   */
  private boolean castsNestedValues(DataFileMeta file) {
    Map<Integer, DataField> written = schema(file.schemaId()).idToFieldMap();
    return table.schema().fields().stream()
        .filter(field -> field.type().is(DataTypeFamily.CONSTRUCTED))
        .anyMatch(
            field ->
                !written.getOrDefault(field.id(), field).type().equalsIgnoreNullable(field.type()));
  }
}
