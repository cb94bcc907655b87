package dev.spillway.changelog;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.serializer.InternalRowSerializer;
import org.apache.paimon.deletionvectors.Bitmap64DeletionVector;
import org.apache.paimon.deletionvectors.BitmapDeletionVector;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.deletionvectors.append.BaseAppendDeleteFileMaintainer;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.manifest.FileKind;
import org.apache.paimon.manifest.IndexManifestEntry;
import org.apache.paimon.manifest.ManifestEntry;
import org.apache.paimon.operation.BaseAppendFileStoreWrite;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.SpecialFields;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DataSplit;
import org.apache.paimon.types.RowType;

/**
 * The parts of a DELETE, UPDATE or MERGE on an append table, as Spark's connector prepares them.
 */
public final class AppendEdits {
  private final FileStoreTable table;
  private final HistoryTable owner;

  public AppendEdits(HistoryTable owner) {
    this.owner = owner;
    this.table = owner.paimon().copy(Map.of("write-only", "true"));
  }

  public List<ManifestEntry> files() {
    return table.store().newScan().plan().files();
  }

  /** The table's columns, and those of row tracking if it is on. */
  public RowType rowType() {
    return table.coreOptions().rowTrackingEnabled()
        ? SpecialFields.rowTypeWithRowTracking(table.rowType(), false, true)
        : table.rowType();
  }

  /** Every row of the file, whether or not a vector deletes it. */
  public List<BinaryRow> rowsOf(ManifestEntry file) throws Exception {
    DataSplit split =
        DataSplit.builder()
            .withPartition(file.partition())
            .withBucket(file.bucket())
            .withBucketPath("")
            .withDataFiles(List.of(file.file()))
            .rawConvertible(true)
            .build();
    InternalRowSerializer copier = new InternalRowSerializer(rowType());
    List<BinaryRow> rows = new ArrayList<>();
    table
        .newRead()
        .withReadType(rowType())
        .createReader(split)
        .forEachRemaining(row -> rows.add(copier.toBinaryRow(row).copy()));
    return rows;
  }

  /** Writes rows of {@link #rowType}, which keep their ids. */
  public List<CommitMessage> write(List<? extends InternalRow> rows) throws Exception {
    try (BatchTableWrite write = table.newBatchWriteBuilder().newWrite()) {
      if (table.coreOptions().rowTrackingEnabled()) {
        write.withWriteType(rowType());
      }
      for (InternalRow row : rows) {
        write.write(row);
      }
      return write.prepareCommit();
    }
  }

  public CommitMessage remove(ManifestEntry file) {
    return message(file, new DataIncrement(List.of(), List.of(file.file()), List.of()));
  }

  /** Adds positions to the file's deletion vector. */
  public CommitMessage mark(ManifestEntry file, LongPredicate deleted) {
    DeletionVector vector =
        table.coreOptions().deletionVectorBitmap64()
            ? new Bitmap64DeletionVector()
            : new BitmapDeletionVector();
    LongStream.range(0, file.file().rowCount()).filter(deleted).forEach(vector::delete);
    BaseAppendDeleteFileMaintainer vectors = vectorsOf(file);
    vectors.notifyNewDeletionVector(file.fileName(), vector);
    List<IndexFileMeta> added = new ArrayList<>();
    List<IndexFileMeta> removed = new ArrayList<>();
    for (IndexManifestEntry entry : vectors.persist()) {
      (entry.kind() == FileKind.ADD ? added : removed).add(entry.indexFile());
    }
    return message(file, new DataIncrement(List.of(), List.of(), List.of(), added, removed));
  }

  /** Compacts files of one partition, in a table without buckets. */
  public void compact(List<ManifestEntry> files) throws Exception {
    var write = (BaseAppendFileStoreWrite) table.store().newWrite("compaction");
    try {
      var task =
          new AppendCompactTask(
              files.get(0).partition(), files.stream().map(ManifestEntry::file).toList());
      if (table.coreOptions().rowTrackingEnabled()) {
        write.withWriteType(SpecialFields.rowTypeWithRowTracking(table.rowType()));
      }
      owner.commit(List.of(task.doCompact(table, write)));
    } finally {
      write.close();
    }
  }

  private BaseAppendDeleteFileMaintainer vectorsOf(ManifestEntry file) {
    var indexes = table.store().newIndexFileHandler();
    var snapshot = table.snapshotManager().latestSnapshot();
    return file.totalBuckets() > 0
        ? BaseAppendDeleteFileMaintainer.forBucketedAppend(
            indexes, snapshot, file.partition(), file.bucket())
        : BaseAppendDeleteFileMaintainer.forUnawareAppend(indexes, snapshot, file.partition());
  }

  private static CommitMessage message(ManifestEntry file, DataIncrement increment) {
    return new CommitMessageImpl(
        file.partition(),
        file.bucket(),
        file.totalBuckets(),
        increment,
        CompactIncrement.emptyIncrement());
  }
}
