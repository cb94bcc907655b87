package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.record.DecimalSums;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.AppendOnlyFileStoreTable;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyFileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a scan's splits, one after the other: file by file, through our merge, or else from
 * Paimon's read of the whole split. Rows that fail the filters may be left out or not.
 */
public final class SplitReader implements BatchSource {
  private final FileStoreTable table;
  private final RowType type;
  private final List<Predicate> filters;
  private final ReadContext context;
  private final IOManager disk;
  private final DataFileReader files;
  private final Queue<Split> splits;
  private final Queue<DataFileMeta> rawFiles = new ArrayDeque<>();
  private @Nullable KeysFirst keysFirst;
  private @Nullable RawSplit raw;
  private @Nullable BatchSource source;
  private @Nullable Path file;
  private @Nullable ReaderBatches paimons;

  private record RawSplit(DataSplit split, DeletionVector.Factory deleted) {}

  public SplitReader(
      FileStoreTable table,
      List<Split> splits,
      RowType type,
      List<Predicate> filters,
      ReadContext context,
      IOManager disk) {
    this.table = table;
    this.type = type;
    this.filters = filters;
    this.context = context;
    this.disk = disk;
    this.files = DataFileReader.ofRows(table, type, filters, context);
    this.splits = new ArrayDeque<>(splits);
  }

  /** Whether a merge looks at all of this column's nested fields. */
  public static boolean mergesWhole(FileStoreTable table, DataField column) {
    CoreOptions options = table.coreOptions();
    return combinesValues(options) || options.sequenceField().contains(column.name());
  }

  /** Lets it leave out the rows that fail this test, too. */
  public void readKeysFirst(KeysFirst.Test test) {
    keysFirst = new KeysFirst(table, test, context);
  }

  @Override
  public @Nullable Batch next() throws IOException {
    Batch batch = source == null ? null : source.next();
    while (batch == null) {
      close();
      if (raw != null && !rawFiles.isEmpty()) {
        source = open(raw, rawFiles.remove());
      } else if (!splits.isEmpty()) {
        source = open(splits.remove());
      } else {
        return null;
      }
      batch = source == null ? null : source.next();
    }
    if (paimons != null) {
      context.paimonRows += batch.rows();
      file = paimons.file();
    }
    return batch;
  }

  /** The file of the last batch, unless that was merged. */
  public @Nullable Path file() {
    return file;
  }

  @Override
  public void close() throws IOException {
    BatchSource open = source;
    source = null;
    file = null;
    paimons = null;
    if (open != null) {
      open.close();
    }
  }

  private BatchSource open(RawSplit in, DataFileMeta next) throws IOException {
    DataSplit split = in.split();
    Rows rows = Rows.ALL.without(in.deleted().create(next.fileName()).orElse(null));
    file = files.pathOf(split.partition(), split.bucket(), next);
    return files.open(
        split.partition(),
        split.bucket(),
        next,
        keysFirst == null ? rows : keysFirst.narrow(split, next, rows));
  }

  /** Null if its files are to be read one by one. */
  private @Nullable BatchSource open(Split split) throws IOException {
    if (!isOrdinary() || split.getClass() != DataSplit.class) {
      return byPaimon(split);
    }
    DataSplit data = (DataSplit) split;
    if (needsNoMerge(data)) {
      raw =
          new RawSplit(
              data,
              DeletionVector.factory(
                  table.fileIO(), data.dataFiles(), data.deletionFiles().orElse(null)));
      rawFiles.addAll(data.dataFiles());
      return null;
    }
    RowType whole = PrunedBatches.whole(type, table.rowType(), field -> mergesWhole(table, field));
    Optional<BatchSource> merged =
        MergedSplit.open(table, data, whole, filters, keysFirst, context);
    return merged.isPresent()
        ? PrunedBatches.of(merged.get(), whole, type, context.allocator())
        : byPaimon(split);
  }

  private BatchSource byPaimon(Split split) throws IOException {
    ReplacedStructs.refuseIn(table, List.of(split), type);
    RowType whole = PrunedBatches.whole(type, table.rowType(), field -> true);
    RecordReader<InternalRow> rows =
        table
            .newReadBuilder()
            .withReadType(whole)
            .withFilter(PaimonFilters.safe(filters))
            .newRead()
            .withIOManager(disk)
            .createReader(split);
    if (combinesValues(table.coreOptions())
        && !(split instanceof DataSplit data && data.rawConvertible())) {
      // Before a sum is narrowed to its column.
      rows = rows.transform(new DecimalSums(table.coreOptions(), whole)::hideOverflows);
    }
    paimons = new ReaderBatches(rows, whole, /* withPositions= */ false, context.allocator());
    return PrunedBatches.of(paimons, whole, type, context.allocator());
  }

  private boolean needsNoMerge(DataSplit split) {
    // Old files do not tell whether they hold deletes.
    return table.primaryKeys().isEmpty()
        || (split.rawConvertible()
            && !split.isStreaming()
            && split.dataFiles().stream().allMatch(each -> each.deleteRowCount().isPresent()));
  }

  /**
   * Not a table that reads other branches, masks rows, keeps its files in another order, or has a
   * row's columns in several files.
   */
  private boolean isOrdinary() {
    CoreOptions options = table.coreOptions();
    return (table instanceof PrimaryKeyFileStoreTable || table instanceof AppendOnlyFileStoreTable)
        && !options.queryAuthEnabled()
        && !options.pkClusteringOverride()
        && !options.dataEvolutionEnabled()
        && !options.toConfiguration().get(CoreOptions.KEY_VALUE_SEQUENCE_NUMBER_ENABLED);
  }

  private static boolean combinesValues(CoreOptions options) {
    return options.mergeEngine() == MergeEngine.AGGREGATE
        || options.mergeEngine() == MergeEngine.PARTIAL_UPDATE;
  }
}
