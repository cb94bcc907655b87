package dev.spillway.arrow.scan;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.merge.SequenceTies;
import dev.spillway.arrow.record.RecordLayout;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.mergetree.SortedRun;
import org.apache.paimon.mergetree.compact.IntervalPartition;
import org.apache.paimon.predicate.Predicate;
import org.apache.paimon.predicate.PredicateBuilder;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;
import org.jspecify.annotations.Nullable;

/** The rows of a primary-key split whose files overlap, merged as Paimon's read merges them. */
final class MergedSplit implements BatchSource {
  private final DataSplit split;
  private final Iterator<List<SortedRun>> sections;
  private final RecordMerge merge;
  private final DataFileReader overlapping;
  private final DataFileReader alone;
  private final DeletionVector.Factory deleted;
  private final int[] wanted;
  private final @Nullable KeysFirst keysFirst;
  private @Nullable BatchSource section;

  private MergedSplit(
      FileStoreTable table,
      DataSplit split,
      List<List<SortedRun>> sections,
      RowType readType,
      RowType mergedType,
      List<Predicate> filters,
      @Nullable KeysFirst keysFirst,
      ReadContext context) {
    this.split = split;
    this.keysFirst = keysFirst != null && keysFirst.judgesWholeKeys() ? keysFirst : null;
    this.sections = sections.iterator();
    this.merge = new RecordMerge(table, mergedType, context.allocator());
    this.overlapping =
        DataFileReader.ofRecords(table, mergedType, onKeysAlone(table, filters), context);
    this.alone = DataFileReader.ofRecords(table, mergedType, filters, context);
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
   * Empty if only Paimon's reader does this merge. That includes more overlapping runs than {@code
   * sort-spill-threshold}, which it merges by way of the disk, and records that may tie.
   *
   * @param filters rows that fail them may come too
   */
  static Optional<BatchSource> open(
      FileStoreTable table,
      DataSplit files,
      RowType readType,
      List<Predicate> filters,
      @Nullable KeysFirst keysFirst,
      ReadContext context) {
    if (files.isStreaming() || files.bucket() < 0) {
      return Optional.empty();
    }
    KeyValueFileStore store = (KeyValueFileStore) table.store();
    RowType mergedType = store.newRead().adjustReadType(withoutKeyCopies(table, readType));
    if (!PhysicalType.exists(RecordLayout.keyTypeOf(table)) || !PhysicalType.exists(mergedType)) {
      return Optional.empty();
    }
    var keyOrder = store.newKeyComparator();
    List<List<SortedRun>> sections = new IntervalPartition(files.dataFiles(), keyOrder).partition();
    int maxRuns = table.coreOptions().sortSpillThreshold();
    return sections.stream().allMatch(runs -> runs.size() <= maxRuns)
            && SequenceTies.suspects(files.dataFiles(), keyOrder, table.coreOptions()).isEmpty()
        ? Optional.of(
            new MergedSplit(
                table, files, sections, readType, mergedType, filters, keysFirst, context))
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
      DataFileReader files = runs.size() > 1 ? overlapping : alone;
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

  private BatchSource open(DataFileReader files, DataFileMeta file) throws IOException {
    Rows rows = Rows.ALL.without(deleted.create(file.fileName()).orElse(null));
    return files.open(
        split.partition(),
        split.bucket(),
        file,
        keysFirst == null ? rows : keysFirst.narrow(split, file, rows));
  }

  /** A record has its key columns twice, and one copy will do where no merge function sees it. */
  private static RowType withoutKeyCopies(FileStoreTable table, RowType readType) {
    if (table.coreOptions().mergeEngine() != CoreOptions.MergeEngine.DEDUPLICATE) {
      return readType;
    }
    List<String> keys = table.schema().trimmedPrimaryKeys();
    return new RowType(
        readType.getFields().stream().filter(field -> !keys.contains(field.name())).toList());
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
