package dev.spillway.arrow.compact;

import static org.assertj.core.api.Assertions.assertThat;

import dev.spillway.arrow.TestTable;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.route.RowChecks;
import dev.spillway.arrow.route.Slot;
import dev.spillway.arrow.task.SpillDisk;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.paimon.AppendOnlyFileStore;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.disk.FileIOChannel;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.disk.IOManagerImpl;
import org.apache.paimon.format.parquet.ParquetUtil;
import org.apache.paimon.index.IndexFileMeta;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.options.Options;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.stats.SimpleStats;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.BatchTableCommit;
import org.apache.paimon.table.sink.BatchTableWrite;
import org.apache.paimon.table.sink.BatchWriteBuilder;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.source.DeletionFile;
import org.apache.paimon.types.RowType;

/** Compacts the only bucket of a table without committing, and describes all that results. */
final class Compactions {
  private static final Slot BUCKET = new Slot(BinaryRow.EMPTY_ROW, 0, 1);

  private Compactions() {}

  /** Adds files and compacts nothing. */
  static void write(FileStoreTable table, List<GenericRow> rows) throws Exception {
    BatchWriteBuilder builder = table.copy(Map.of("write-only", "true")).newBatchWriteBuilder();
    try (BatchTableWrite write = builder.newWrite();
        BatchTableCommit commit = builder.newCommit()) {
      for (GenericRow row : rows) {
        write.write(row);
      }
      commit.commit(write.prepareCommit());
    }
  }

  static CommitMessageImpl byPaimon(TestTable home, FileStoreTable table, boolean full)
      throws Exception {
    try (IOManager disk = IOManager.create(home.spillDir.resolveSibling("paimon").toString())) {
      return run(
          table,
          new CompactionContext(false, home.memory, home::newSpillFile, disk, () -> {}),
          full);
    }
  }

  /** Also checks that this was not Paimon's own code, and that no memory or spill file is left. */
  static CommitMessageImpl inColumns(TestTable home, FileStoreTable table, boolean full)
      throws Exception {
    CommitMessageImpl message = run(table, columnar(home, home::newSpillFile, () -> {}), full);
    List<DataFileMeta> files = new ArrayList<>(written(message));
    files.addAll(message.compactIncrement().changelogFiles());
    for (DataFileMeta file : files) {
      try (ParquetFileReader reader =
          ParquetUtil.getParquetReader(
              table.fileIO(), paths(table).toPath(file), file.fileSize(), new Options())) {
        assertThat(reader.getFileMetaData().getKeyValueMetaData()).containsKey("spillway.version");
      }
    }
    assertThat(home.memory.used).isZero();
    assertThat(home.spillFiles()).isEmpty();
    return message;
  }

  static CompactionContext columnar(TestTable home, SpillDisk disk, Runnable checkCancelled) {
    IOManager lookups =
        new IOManagerImpl(home.spillDir.resolveSibling("lookups").toString()) {
          @Override
          public FileIOChannel.ID createChannel(String prefix) {
            throw new AssertionError("Paimon's own code makes a lookup file");
          }
        };
    return new CompactionContext(true, home.memory, disk, lookups, checkCancelled);
  }

  static CommitMessageImpl run(FileStoreTable table, CompactionContext context, boolean full)
      throws IOException {
    try (BucketCompactor compactor = new BucketCompactor(table, "test", false, context)) {
      return (CommitMessageImpl)
          compactor.restore(BUCKET).compact(DataIncrement.emptyIncrement(), full);
    }
  }

  /** The outputs that are not inputs moved up a level. */
  static List<DataFileMeta> written(CommitMessageImpl message) {
    List<String> inputs = names(message.compactIncrement().compactBefore());
    return message.compactIncrement().compactAfter().stream()
        .filter(file -> !inputs.contains(file.fileName()))
        .toList();
  }

  /** Everything but the new files' names and sizes, and the places where they roll. */
  static List<String> describe(FileStoreTable table, CommitMessageImpl message, boolean rolls)
      throws IOException {
    CompactIncrement compaction = message.compactIncrement();
    List<String> lines = new ArrayList<>(names(compaction.compactBefore()));
    List<DataFileMeta> written = written(message);
    compaction.compactAfter().stream()
        .filter(file -> !written.contains(file))
        .forEach(file -> lines.add(file.fileName() + " moved to " + file.level()));
    for (DataFileMeta file : written) {
      String place = file.level() + " " + file.fileSource() + " " + file.schemaId() + " ";
      records(table, file).forEach(record -> lines.add(place + record));
      if (!rolls) {
        lines.add(entry(file));
      }
    }
    for (DataFileMeta file : compaction.changelogFiles()) {
      String place = "changelog " + file.level() + " " + file.fileSource() + " ";
      records(table, file).forEach(record -> lines.add(place + record));
      if (!rolls) {
        lines.add(entry(file));
      }
    }
    for (IndexFileMeta index : compaction.newIndexFiles()) {
      new TreeMap<>(
              table
                  .store()
                  .newIndexFileHandler()
                  .readAllDeletionVectors(BinaryRow.EMPTY_ROW, 0, List.of(index)))
          .forEach(
              (name, vector) ->
                  lines.add(
                      name
                          + " loses "
                          + LongStream.range(0, 10_000)
                              .filter(vector::isDeleted)
                              .boxed()
                              .toList()));
    }
    return lines;
  }

  private static List<String> records(FileStoreTable table, DataFileMeta file) throws IOException {
    List<String> records = new ArrayList<>();
    RowType values = RowChecks.storedType(table);
    if (table.store() instanceof KeyValueFileStore store) {
      store
          .newReaderFactoryBuilder()
          .build(BinaryRow.EMPTY_ROW, 0, DeletionVector.emptyFactory())
          .createRecordReader(file)
          .forEachRemaining(
              record ->
                  records.add(
                      TestTable.render(record.key(), RecordLayout.keyTypeOf(table))
                          + record.sequenceNumber()
                          + record.valueKind()
                          + TestTable.render(record.value(), values)));
    } else {
      ((AppendOnlyFileStore) table.store())
          .newRead()
          .createReader(BinaryRow.EMPTY_ROW, 0, List.of(file), (List<DeletionFile>) null)
          .forEachRemaining(row -> records.add(TestTable.render(row, values)));
    }
    return records;
  }

  private static String entry(DataFileMeta file) {
    return Stream.of(
            file.rowCount(),
            file.deleteRowCount(),
            file.minSequenceNumber(),
            file.maxSequenceNumber(),
            hex(file.minKey()),
            hex(file.maxKey()),
            hex(file.keyStats()),
            hex(file.valueStats()),
            file.valueStatsCols(),
            file.extraFiles().size(),
            Arrays.toString(file.embeddedIndex()))
        .map(String::valueOf)
        .collect(Collectors.joining(" "));
  }

  private static String hex(SimpleStats stats) {
    return hex(stats.minValues())
        + hex(stats.maxValues())
        + HexFormat.of().formatHex(stats.nullCounts().toBytes());
  }

  private static String hex(BinaryRow row) {
    return HexFormat.of().formatHex(row.toBytes());
  }

  private static List<String> names(List<DataFileMeta> files) {
    return files.stream().map(DataFileMeta::fileName).sorted().toList();
  }

  private static DataFilePathFactory paths(FileStoreTable table) {
    return table.store().pathFactory().createDataFilePathFactory(BinaryRow.EMPTY_ROW, 0);
  }
}
