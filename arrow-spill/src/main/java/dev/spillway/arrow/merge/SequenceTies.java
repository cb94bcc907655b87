package dev.spillway.arrow.merge;

import dev.spillway.arrow.record.MergeSemantics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.FileReaderFactory;
import org.apache.paimon.mergetree.MergeSorter;
import org.apache.paimon.mergetree.MergeTreeReaders;
import org.apache.paimon.mergetree.SortedRun;
import org.apache.paimon.mergetree.compact.IntervalPartition;
import org.apache.paimon.mergetree.compact.MergeFunctionWrapper;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.FieldsComparator;
import org.apache.paimon.utils.UserDefinedSeqComparator;
import org.jspecify.annotations.Nullable;

/**
 * Concurrent writers can give two records of a key the same place in Paimon's order. Which of them
 * a plain read then takes as the newer depends on the state of its merge, and so on every record
 * before them in the overlapping files. There is one rule for such a tie: Paimon's own merge orders
 * the records, from the files that a plain read gives it.
 */
public final class SequenceTies {
  private final FileStoreTable table;
  private final KeyValueFileStore store;
  private final BinaryRow partition;
  private final int bucket;
  private final IOManager disk;

  /** Two files that share keys and sequence numbers, as far as their metadata tells. */
  public record Suspects(DataFileMeta first, DataFileMeta second) {}

  /** For one bucket. Paimon's merge takes {@code disk} for more runs than it reads at once. */
  public SequenceTies(FileStoreTable table, BinaryRow partition, int bucket, IOManager disk) {
    this.table = table;
    this.store = (KeyValueFileStore) table.store();
    this.partition = partition;
    this.bucket = bucket;
    this.disk = disk;
  }

  /** The pairs of a bucket's files in which records may tie. One writer at a time leaves none. */
  public static List<Suspects> suspects(
      List<DataFileMeta> files, Comparator<InternalRow> keyOrder, CoreOptions options) {
    List<DataFileMeta> sorted = new ArrayList<>(files);
    sorted.sort(Comparator.comparingLong(DataFileMeta::minSequenceNumber));
    boolean totals = MergeSemantics.levelsHoldTotals(options);
    List<Suspects> pairs = new ArrayList<>();
    for (int i = 0; i < sorted.size(); i++) {
      DataFileMeta first = sorted.get(i);
      long newest = MergeSemantics.newestIn(first);
      for (int j = i + 1; j < sorted.size() && sorted.get(j).minSequenceNumber() <= newest; j++) {
        DataFileMeta second = sorted.get(j);
        if (mergeWithEachOther(first.level(), second.level(), totals)
            && keyOrder.compare(first.minKey(), second.maxKey()) <= 0
            && keyOrder.compare(second.minKey(), first.maxKey()) <= 0) {
          pairs.add(new Suspects(first, second));
        }
      }
    }
    return pairs;
  }

  /** Whether any records of these files do tie. It reads only the columns that order them. */
  public boolean existAmong(List<Suspects> pairs) throws IOException {
    if (pairs.isEmpty()) {
      return false;
    }
    Map<String, DataFileMeta> files = new HashMap<>();
    for (Suspects pair : pairs) {
      files.put(pair.first().fileName(), pair.first());
      files.put(pair.second().fileName(), pair.second());
    }
    RowType fields = table.rowType().project(store.options().sequenceField());
    FieldsComparator byFields = UserDefinedSeqComparator.create(fields, store.options());
    try (RecordReader<List<KeyValue>> keys =
        inReadOrder(
            List.copyOf(files.values()), file -> true, fields, DeletionVector.emptyFactory())) {
      for (var batch = keys.readBatch(); batch != null; batch = keys.readBatch()) {
        for (List<KeyValue> key = batch.next(); key != null; key = batch.next()) {
          for (int i = 1; i < key.size(); i++) {
            if (tie(key.get(i - 1), key.get(i), byFields)) {
              return true;
            }
          }
        }
        batch.releaseBatch();
      }
    }
    return false;
  }

  /**
   * Each key's records, in the order in which a plain read merges them. A list is valid until the
   * next one, and is never empty.
   *
   * @param listed the bucket's files, in the order of the manifests
   * @param wanted the files whose records are given. The others only take part in the merge.
   */
  public RecordReader<List<KeyValue>> inReadOrder(
      List<DataFileMeta> listed,
      java.util.function.Predicate<DataFileMeta> wanted,
      RowType valueType,
      DeletionVector.Factory vectors)
      throws IOException {
    Comparator<InternalRow> keyOrder = store.newKeyComparator();
    List<List<SortedRun>> sections = new ArrayList<>();
    for (List<SortedRun> planned : new IntervalPartition(listed, keyOrder).partition()) {
      // Paimon arranges the files once to plan a split, and once more to read it.
      List<DataFileMeta> files = planned.stream().flatMap(run -> run.files().stream()).toList();
      if (files.stream().anyMatch(wanted)) {
        sections.addAll(new IntervalPartition(files, keyOrder).partition());
      }
    }
    var readers = store.newReaderFactoryBuilder().withReadValueType(valueType);
    // A factory for each file: its nested casts reuse their results, so two cannot share one.
    FileReaderFactory<KeyValue> opener =
        file -> {
          int level = wanted.test(file) ? file.level() : KeyValue.UNKNOWN_LEVEL;
          return readers
              .build(partition, bucket, vectors)
              .createRecordReader(file)
              .transform(record -> record.setLevel(level));
        };
    return MergeTreeReaders.readerForMergeTree(
        sections,
        opener,
        keyOrder,
        UserDefinedSeqComparator.create(valueType, store.options()),
        new WantedRecords(),
        new MergeSorter(store.options(), readers.keyType(), valueType, disk));
  }

  private static boolean mergeWithEachOther(int level, int otherLevel, boolean totals) {
    return level == 0 || otherLevel == 0 || (level != otherLevel && !totals);
  }

  private static boolean tie(KeyValue first, KeyValue second, @Nullable FieldsComparator byFields) {
    return first.sequenceNumber() == second.sequenceNumber()
        && first.isAdd() == second.isAdd()
        && (byFields == null || byFields.compare(first.value(), second.value()) == 0);
  }

  /** Stands where Paimon's merge has its function, and only notes the records as they come. */
  private static final class WantedRecords implements MergeFunctionWrapper<List<KeyValue>> {
    private final List<KeyValue> records = new ArrayList<>();

    @Override
    public void reset() {
      records.clear();
    }

    @Override
    public void add(KeyValue record) {
      if (record.level() != KeyValue.UNKNOWN_LEVEL) {
        records.add(record);
      }
    }

    @Override
    public @Nullable List<KeyValue> getResult() {
      return records.isEmpty() ? null : records;
    }
  }
}
