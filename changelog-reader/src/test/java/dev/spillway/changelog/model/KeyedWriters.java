package dev.spillway.changelog.model;

import dev.spillway.changelog.HistoryTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.schema.SchemaChange;
import org.apache.paimon.table.BucketMode;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.types.RowKind;

/** The writers of a primary-key table. */
final class KeyedWriters implements Writers {
  private final HistoryTable table;
  private final RandomRows rows;
  private final Random random;
  private int bucketShift;

  KeyedWriters(HistoryTable table, RandomRows rows, Random random) {
    this.table = table;
    this.rows = rows;
    this.random = random;
  }

  @Override
  public void write() throws Exception {
    CoreOptions options = table.paimon().coreOptions();
    if (isPostponed() && random.nextBoolean()) {
      table.commit(table.prepare(table.paimon(), rows(2), 0));
    } else if (random.nextInt(4) > 0) {
      table.commit(table.prepare(bucketed(), rows(2), bucketShift));
    } else {
      List<CommitMessage> slow = prepareWithoutCompaction();
      // Both start from the same sequence numbers, so only a table that breaks ties may have them.
      if (!options.sequenceField().isEmpty() || options.snapshotSequenceOrdering()) {
        table.commit(prepareWithoutCompaction());
      }
      table.commit(slow);
    }
  }

  @Override
  public void compact() throws Exception {
    if (isPostponed()) {
      takePostponedFiles();
      return;
    }
    List<CommitMessage> compaction = table.prepareCompaction(random.nextBoolean(), "");
    if (random.nextBoolean()) {
      table.commit(prepareWithoutCompaction());
    }
    table.commit(compaction);
  }

  @Override
  public void overwrite() throws Exception {
    boolean whole = table.paimon().schema().crossPartitionUpdate();
    table.overwrite(whole ? Map.of() : Map.of("p", "0"), rows(whole ? 2 : 1), bucketShift);
  }

  @Override
  public void rescale() throws Exception {
    if (table.paimon().coreOptions().bucket() > 0) {
      table.alter(SchemaChange.setOption("bucket", Integer.toString(1 + random.nextInt(3))));
    }
    table.overwrite(Map.of(), table.read(table.latest(), table.paimon().rowType()), ++bucketShift);
  }

  private boolean isPostponed() {
    return table.paimon().bucketMode() == BucketMode.POSTPONE_MODE;
  }

  private FileStoreTable bucketed() {
    return isPostponed() ? table.paimon().copy(Map.of("bucket", "2")) : table.paimon();
  }

  /** One COMPACT removes the waiting files and rewrites the buckets, which gain rows by it. */
  private void takePostponedFiles() throws Exception {
    List<CommitMessage> messages = new ArrayList<>();
    for (ManifestEntry entry : table.paimon().store().newScan().plan().files()) {
      if (entry.bucket() == BucketMode.POSTPONE_BUCKET) {
        messages.add(
            compaction(
                entry.partition(),
                entry.bucket(),
                entry.totalBuckets(),
                List.of(entry.file()),
                List.of()));
      }
    }
    if (messages.isEmpty()) {
      return;
    }
    FileStoreTable eager = bucketed().copy(Map.of("num-sorted-run.compaction-trigger", "2"));
    for (CommitMessage each : table.prepare(eager, rows(2), 0)) {
      CommitMessageImpl message = (CommitMessageImpl) each;
      List<DataFileMeta> before = new ArrayList<>(message.compactIncrement().compactBefore());
      List<DataFileMeta> after = new ArrayList<>(message.compactIncrement().compactAfter());
      message.newFilesIncrement().newFiles().stream()
          .filter(file -> !before.remove(file))
          .forEach(after::add);
      messages.add(compaction(message.partition(), message.bucket(), 2, before, after));
    }
    table.commit(messages);
  }

  private static CommitMessage compaction(
      BinaryRow partition,
      int bucket,
      int buckets,
      List<DataFileMeta> before,
      List<DataFileMeta> after) {
    return new CommitMessageImpl(
        partition,
        bucket,
        buckets,
        DataIncrement.emptyIncrement(),
        new CompactIncrement(before, after, List.of()));
  }

  private List<CommitMessage> prepareWithoutCompaction() throws Exception {
    return table.prepare(bucketed().copy(Map.of("write-only", "true")), rows(2), bucketShift);
  }

  private List<InternalRow> rows(int partitions) {
    FileStoreTable paimon = table.paimon();
    boolean deletes = paimon.coreOptions().mergeEngine() != MergeEngine.FIRST_ROW;
    List<InternalRow> written = new ArrayList<>();
    for (GenericRow row : rows.rows(paimon.rowType(), partitions, deletes)) {
      if (paimon.schema().crossPartitionUpdate()) {
        // Paimon's tombstone in the partition that a key leaves holds the new values.
        GenericRow tombstone = new GenericRow(RowKind.DELETE, row.getFieldCount());
        for (int i = 0; i < row.getFieldCount(); i++) {
          tombstone.setField(i, i == 0 ? (Object) (1 - row.getInt(0)) : row.getField(i));
        }
        written.add(tombstone);
      }
      written.add(row);
    }
    return written;
  }
}
