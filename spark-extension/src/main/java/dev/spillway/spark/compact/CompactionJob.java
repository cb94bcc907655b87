package dev.spillway.spark.compact;

import dev.spillway.arrow.compact.BucketCompactor;
import dev.spillway.arrow.compact.CompactionContext;
import dev.spillway.spark.job.FileJob;
import dev.spillway.spark.job.UnitWriter;
import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.task.LocalDisk;
import dev.spillway.spark.task.Shipped;
import dev.spillway.spark.task.TaskMemory;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.io.DataOutputSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.AppendCompactTaskSerializer;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.Pair;
import org.apache.paimon.utils.SerializationUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;

/** Compacts in Spark tasks, in columns where the table allows that. The caller commits. */
public final class CompactionJob {
  private CompactionJob() {}

  private interface Step extends Serializable {
    CommitMessage compact(BucketCompactor compactor, byte[] unit) throws IOException;
  }

  public static List<CommitMessage> ofBuckets(
      SparkSession session,
      FileStoreTable table,
      List<Pair<BinaryRow, Integer>> buckets,
      boolean full)
      throws IOException {
    List<byte[]> units = new ArrayList<>();
    for (Pair<BinaryRow, Integer> bucket : buckets) {
      var out = new DataOutputSerializer(64);
      SerializationUtils.serializeBinaryRow(bucket.getLeft(), out);
      out.writeInt(bucket.getRight());
      units.add(out.getCopyOfBuffer());
    }
    return run(
        session,
        table,
        units,
        (compactor, unit) -> {
          var in = new DataInputDeserializer(unit);
          return compactor.compact(SerializationUtils.deserializeBinaryRow(in), in.readInt(), full);
        });
  }

  /** For an append table without buckets. */
  public static List<CommitMessage> ofFiles(
      SparkSession session, FileStoreTable table, List<AppendCompactTask> groups)
      throws IOException {
    List<byte[]> units = new ArrayList<>();
    for (AppendCompactTask group : groups) {
      units.add(new AppendCompactTaskSerializer().serialize(group));
    }
    return run(
        session,
        table,
        units,
        (compactor, unit) -> {
          var serializer = new AppendCompactTaskSerializer();
          return compactor.compact(serializer.deserialize(serializer.getVersion(), unit));
        });
  }

  private static List<CommitMessage> run(
      SparkSession session, FileStoreTable table, List<byte[]> units, Step step) {
    boolean columnar = Settings.of(session).compactsInColumns();
    var shipped = new Shipped<>(table);
    return FileJob.run(
        session,
        table,
        units,
        () -> {
          FileStoreTable own = shipped.get();
          TaskContext task = TaskContext.get();
          LocalDisk disk = new LocalDisk();
          IOManager paimonDisk = disk.newIoManager();
          var memory = new TaskMemory(task.taskMemoryManager());
          var context =
              new CompactionContext(
                  columnar, memory, disk, paimonDisk, task::killTaskIfInterrupted);
          String user = CoreOptions.createCommitUser(own.coreOptions().toConfiguration());
          var compactor = new BucketCompactor(own, user, false, context);
          return new UnitWriter(
              own, unit -> step.compact(compactor, unit), List.of(compactor, paimonDisk));
        });
  }
}
