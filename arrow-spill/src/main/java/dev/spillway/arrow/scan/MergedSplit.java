package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.RecordLayout;
import dev.spillway.arrow.merge.RecordMerge;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.SortedRun;
import org.apache.paimon.mergetree.compact.IntervalPartition;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.PrimaryKeyFileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.table.source.Split;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** The rows of a primary-key split whose files overlap, merged as Paimon's read merges them. */
public final class MergedSplit implements BatchSource {
  private final DataSplit split;
  private final Iterator<List<SortedRun>> sections;
  private final BufferAllocator allocator;
  private final RecordMerge merge;
  private final KeyedFiles overlapping;
  private final KeyedFiles alone;
  private final DeletionVector.Factory deleted;
  private final int[] wanted;
  private @Nullable BatchSource section;

  private MergedSplit(
      FileStoreTable table,
      DataSplit split,
      List<List<SortedRun>> sections,
      RowType readType,
      RowType mergedType,
      List<Predicate> filters,
      BufferAllocator allocator) {
    this.split = split;
    this.sections = sections.iterator();
    this.allocator = allocator;
    this.merge = new RecordMerge(table, mergedType, allocator);
    this.overlapping = new KeyedFiles(table, mergedType, onKeysAlone(table, filters));
    this.alone = new KeyedFiles(table, mergedType, filters);
    this.deleted =
        DeletionVector.factory(
            table.fileIO(), split.dataFiles(), split.deletionFiles().orElse(null));
    List<String> keys = table.schema().trimmedPrimaryKeys();
    int firstValue = merge.layout().firstValue();
    this.wanted =
        readType.getFieldNames().stream()
            .mapToInt(
                name ->
                    mergedType.containsField(name)
                        ? firstValue + mergedType.getFieldIndex(name)
                        : keys.indexOf(name))
            .toArray();
  }

  /**
   * Empty if the split needs no merge, or one that only Paimon's reader does: that includes more
   * overlapping runs than {@code sort-spill-threshold}, which it merges by way of the disk.
   *
   * @param filters they only skip pages, so other rows come too
   */
  public static Optional<BatchSource> open(
      FileStoreTable table,
      Split split,
      RowType readType,
      List<Predicate> filters,
      BufferAllocator allocator) {
    if (!isOrdinary(table) || split.getClass() != DataSplit.class) {
      return Optional.empty();
    }
    DataSplit files = (DataSplit) split;
    if (files.rawConvertible() || files.isStreaming() || files.bucket() < 0) {
      return Optional.empty();
    }
    KeyValueFileStore store = (KeyValueFileStore) table.store();
    RowType mergedType = store.newRead().adjustReadType(withoutKeyCopies(table, readType, filters));
    if (!PhysicalType.exists(RecordLayout.keyTypeOf(table)) || !PhysicalType.exists(mergedType)) {
      return Optional.empty();
    }
    var keyOrder = store.newKeyComparator();
    List<List<SortedRun>> sections = new IntervalPartition(files.dataFiles(), keyOrder).partition();
    int maxRuns = table.coreOptions().sortSpillThreshold();
    return sections.stream().allMatch(runs -> runs.size() <= maxRuns && !mayTie(runs, keyOrder))
        ? Optional.of(
            new MergedSplit(table, files, sections, readType, mergedType, filters, allocator))
        : Optional.empty();
  }

  @Override
  public @Nullable Batch next() throws IOException {
    Batch records = section == null ? null : section.next();
    while (records == null) {
      close();
      if (!sections.hasNext()) {
        return null;
      }
      List<SortedRun> runs = sections.next();
      KeyedFiles files = runs.size() > 1 ? overlapping : alone;
      section = merge.merge(runs, file -> open(files, file), /* dropRetractions= */ true);
      records = section.next();
    }
    return new Batch(Arrays.stream(wanted).mapToObj(records::column).toList());
  }

  @Override
  public void close() throws IOException {
    BatchSource open = section;
    section = null;
    if (open != null) {
      open.close();
    }
  }

  private BatchSource open(KeyedFiles files, DataFileMeta file) throws IOException {
    return files.open(
        split.partition(),
        split.bucket(),
        file,
        deleted.create(file.fileName()).orElse(null),
        /* withPositions= */ false,
        allocator);
  }

  /**
   * A file has its key columns twice, and one copy will do where no merge function sees the other.
   * Parquet's filters need theirs to be read.
   */
  private static RowType withoutKeyCopies(
      FileStoreTable table, RowType readType, List<Predicate> filters) {
    if (!filters.isEmpty()
        || table.coreOptions().mergeEngine() != CoreOptions.MergeEngine.DEDUPLICATE) {
      return readType;
    }
    List<String> keys = table.schema().trimmedPrimaryKeys();
    return new RowType(
        readType.getFields().stream().filter(field -> !keys.contains(field.name())).toList());
  }

  /** Not a table that reads other branches, masks rows, or keeps its files in another order. */
  private static boolean isOrdinary(FileStoreTable table) {
    CoreOptions options = table.coreOptions();
    return table instanceof PrimaryKeyFileStoreTable
        && !options.queryAuthEnabled()
        && !options.pkClusteringOverride()
        && !options.toConfiguration().get(CoreOptions.KEY_VALUE_SEQUENCE_NUMBER_ENABLED);
  }

  /**
   * Concurrent writers can give a key the same sequence number. Which record Paimon then shows
   * depends on the state of its merge, so only that can give the same rows.
   */
  private static boolean mayTie(List<SortedRun> section, Comparator<InternalRow> keyOrder) {
    List<DataFileMeta> files = section.stream().flatMap(run -> run.files().stream()).toList();
    for (int i = 0; i < files.size(); i++) {
      DataFileMeta file = files.get(i);
      for (DataFileMeta other : files.subList(0, i)) {
        if (file.minSequenceNumber() <= other.maxSequenceNumber()
            && other.minSequenceNumber() <= file.maxSequenceNumber()
            && keyOrder.compare(file.minKey(), other.maxKey()) <= 0
            && keyOrder.compare(other.minKey(), file.maxKey()) <= 0) {
          return true;
        }
      }
    }
    return false;
  }

  /** A filter on a value could skip a key's newest record, and so uncover an older one. */
  private static List<Predicate> onKeysAlone(FileStoreTable table, List<Predicate> filters) {
    Set<String> others = new HashSet<>(table.rowType().getFieldNames());
    table.schema().trimmedPrimaryKeys().forEach(others::remove);
    return filters.stream()
        .flatMap(filter -> PredicateBuilder.splitAnd(filter).stream())
        .filter(part -> !PredicateBuilder.containsFields(part, others))
        .toList();
  }
}
