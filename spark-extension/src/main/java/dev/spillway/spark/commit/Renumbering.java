package dev.spillway.spark.commit;

import dev.spillway.CommitConflictException;
import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.spark.job.FileJob;
import dev.spillway.spark.job.Messages;
import dev.spillway.spark.job.UnitWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.KeyValue;
import org.apache.paimon.KeyValueFileStore;
import org.apache.paimon.format.FileFormat;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.io.KeyValueFileReaderFactory;
import org.apache.paimon.io.KeyValueFileWriterFactory;
import org.apache.paimon.io.RollingFileWriter;
import org.apache.paimon.manifest.FileSource;
import org.apache.paimon.reader.RecordReader;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.spark.sql.SparkSession;

/**
 * Two jobs that write a bucket at once number their records from the same start. Paimon then ranks
 * a key's records by their places in those jobs, and does not define a tie. So the job that commits
 * later writes its files again, with numbers above the other's.
 */
public final class Renumbering {
  /** Refuses a commit whose records would not outrank those in the table. */
  public static final class Needed extends CommitConflictException {
    private static final long serialVersionUID = 1L;

    private final transient Map<Bucket, Long> highest;

    Needed(FileStoreTable table, Map<Bucket, Long> highest) {
      super(CommitErrors.keptBeingOvertaken(table));
      this.highest = highest;
    }
  }

  private final FileStoreTable table;
  private final Map<Bucket, Long> shifted = new HashMap<>();

  public Renumbering(FileStoreTable table) {
    this.table = table;
  }

  /** Takes messages that have no compaction, and deletes the files that it replaces. */
  public List<CommitMessage> apply(List<CommitMessage> messages, Needed needed) {
    Map<Bucket, Long> lowest = new HashMap<>();
    for (CommitMessage message : messages) {
      for (DataFileMeta file : added(message).newFiles()) {
        lowest.merge(Bucket.of(message), file.minSequenceNumber(), Math::min);
      }
    }
    List<CommitMessage> kept = new ArrayList<>();
    List<CommitMessage> stale = new ArrayList<>();
    Map<Bucket, Long> shifts = new HashMap<>();
    for (CommitMessage message : messages) {
      Bucket bucket = Bucket.of(message);
      Long highest = needed.highest.get(bucket);
      DataIncrement added = added(message);
      if (highest == null || added.newFiles().isEmpty()) {
        kept.add(message);
        continue;
      }
      // After a second loss, leave room for a rival that keeps its pace.
      shifts.put(
          bucket, highest + 1 - lowest.getOrDefault(bucket, 0L) + shifted.getOrDefault(bucket, 0L));
      stale.add(withFiles(message, added.newFiles()));
      kept.add(
          with(
              message,
              new DataIncrement(
                  List.of(),
                  added.deletedFiles(),
                  added.changelogFiles(),
                  added.newIndexFiles(),
                  added.deletedIndexFiles())));
    }
    FileStoreTable inTasks = table;
    kept.addAll(
        FileJob.run(
            SparkSession.active(),
            table,
            stale.stream().map(message -> Messages.encode(List.of(message))).toList(),
            () -> new UnitWriter(inTasks, unit -> rewrite(inTasks, unit, shifts), List.of())));
    UncommittedFiles.delete(table, stale);
    shifts.forEach((bucket, shift) -> shifted.merge(bucket, shift, Long::sum));
    return kept;
  }

  private static CommitMessage rewrite(FileStoreTable table, byte[] unit, Map<Bucket, Long> shifts)
      throws IOException {
    CommitMessage message = Messages.decode(List.of(unit)).get(0);
    long shift = shifts.getOrDefault(Bucket.of(message), 0L);
    KeyValueFileReaderFactory.Builder readers =
        ((KeyValueFileStore) table.store()).newReaderFactoryBuilder();
    CoreOptions options = table.coreOptions();
    KeyValueFileWriterFactory writers =
        KeyValueFileWriterFactory.builder(
                table.fileIO(),
                table.schema().id(),
                readers.keyType(),
                readers.readValueType(),
                FileFormat.fileFormat(options),
                format ->
                    table.copy(Map.of(CoreOptions.FILE_FORMAT.key(), format)).store().pathFactory(),
                options.targetFileSize(true))
            .build(message.partition(), message.bucket(), options);
    KeyValueFileReaderFactory reader =
        readers.buildWithoutDeletionVector(message.partition(), message.bucket());
    List<DataFileMeta> files = new ArrayList<>();
    for (DataFileMeta file : added(message).newFiles()) {
      RollingFileWriter<KeyValue, DataFileMeta> writer =
          writers.createRollingMergeTreeFileWriter(0, FileSource.APPEND);
      try (writer;
          RecordReader<KeyValue> records = reader.createRecordReader(file)) {
        for (var batch = records.readBatch(); batch != null; batch = records.readBatch()) {
          for (KeyValue record = batch.next(); record != null; record = batch.next()) {
            writer.write(record.setSequenceNumber(record.sequenceNumber() + shift));
          }
          batch.releaseBatch();
        }
      } catch (IOException | RuntimeException failure) {
        writer.abort();
        files.forEach(writers::deleteFile);
        throw failure;
      }
      files.addAll(writer.result());
    }
    return withFiles(message, files);
  }

  private static DataIncrement added(CommitMessage message) {
    return ((CommitMessageImpl) message).newFilesIncrement();
  }

  private static CommitMessage withFiles(CommitMessage message, List<DataFileMeta> files) {
    return with(message, new DataIncrement(files, List.of(), List.of()));
  }

  private static CommitMessage with(CommitMessage message, DataIncrement added) {
    return Messages.with(message, added, CompactIncrement.emptyIncrement());
  }
}
