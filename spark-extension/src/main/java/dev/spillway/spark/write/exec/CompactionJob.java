package dev.spillway.spark.write.exec;

import dev.spillway.SpillwayException;
import dev.spillway.arrow.compact.BucketCompactor;
import dev.spillway.arrow.compact.CompactionContext;
import dev.spillway.arrow.file.UncommittedFiles;
import dev.spillway.spark.commit.LatestSchema;
import dev.spillway.spark.commit.Messages;
import dev.spillway.spark.commit.OwedWork;
import dev.spillway.spark.task.LocalDisk;
import dev.spillway.spark.task.TaskMemory;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.append.AppendCompactTask;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.disk.IOManager;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.io.DataOutputSerializer;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.AppendCompactTaskSerializer;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.utils.IOUtils;
import org.apache.paimon.utils.Pair;
import org.apache.paimon.utils.SerializationUtils;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.CommitDeniedException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import scala.collection.Iterator;
import scala.reflect.ClassTag;
import scala.runtime.AbstractFunction2;
import scala.runtime.BoxedUnit;

/**
 * Compacts a table in Spark tasks, and commits once. Units of work and results travel as plain
 * bytes, which need no registration with whatever serializer the job uses.
 */
public final class CompactionJob {
  private CompactionJob() {}

  private interface Step extends Serializable {
    CommitMessage compact(BucketCompactor compactor, byte[] unit) throws IOException;
  }

  public static void compactBuckets(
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
    run(
        session,
        table,
        units,
        (compactor, unit) -> {
          var in = new DataInputDeserializer(unit);
          return compactor.compact(SerializationUtils.deserializeBinaryRow(in), in.readInt(), full);
        });
  }

  /** For an append table without buckets. */
  public static void compactFiles(
      SparkSession session, FileStoreTable table, List<AppendCompactTask> groups)
      throws IOException {
    List<byte[]> units = new ArrayList<>();
    for (AppendCompactTask group : groups) {
      units.add(new AppendCompactTaskSerializer().serialize(group));
    }
    run(
        session,
        table,
        units,
        (compactor, unit) -> {
          var serializer = new AppendCompactTaskSerializer();
          return compactor.compact(serializer.deserialize(serializer.getVersion(), unit));
        });
  }

  private static void run(
      SparkSession session, FileStoreTable table, List<byte[]> units, Step step) {
    if (units.isEmpty()) {
      return;
    }
    List<CommitMessage> messages = runTasks(session, table, units, step);
    if (!LatestSchema.of(table).rowType().equals(table.rowType())) {
      UncommittedFiles.delete(table, messages);
      throw new SpillwayException(
          "Cannot commit the compaction of %s: its columns changed meanwhile, so the new files could lack values. Nothing is lost. Run the call again."
              .formatted(table.fullName()));
    }
    OwedWork.commitCompaction(
        table, CoreOptions.createCommitUser(table.coreOptions().toConfiguration()), messages);
  }

  private static List<CommitMessage> runTasks(
      SparkSession session, FileStoreTable table, List<byte[]> units, Step step) {
    SparkContext spark = session.sparkContext();
    int slots =
        Math.max(spark.defaultParallelism(), session.sessionState().conf().numShufflePartitions());
    RDD<byte[]> work =
        JavaSparkContext.fromSparkContext(spark)
            .parallelize(units, Math.min(units.size(), slots))
            .rdd();
    // Filled by the scheduler's thread, which is no place for deserialization.
    SortedMap<Integer, byte[]> results = new ConcurrentSkipListMap<>();
    try {
      spark.runJob(
          work,
          new Task(table, step),
          (partition, result) -> {
            results.put((Integer) partition, result);
            return BoxedUnit.UNIT;
          },
          ClassTag.apply(byte[].class));
    } catch (Throwable failure) {
      UncommittedFiles.delete(table, Messages.decode(results.values()));
      throw failure;
    }
    return Messages.decode(results.values());
  }

  private static final class Task extends AbstractFunction2<TaskContext, Iterator<byte[]>, byte[]>
      implements Serializable {
    private final FileStoreTable table;
    private final Step step;

    Task(FileStoreTable table, Step step) {
      this.table = table;
      this.step = step;
    }

    @Override
    @SuppressWarnings("try") // Paimon's close() declares Exception.
    public byte[] apply(TaskContext task, Iterator<byte[]> units) {
      LocalDisk disk = new LocalDisk();
      try (IOManager paimonDisk = disk.newIoManager()) {
        var memory = new TaskMemory(task.taskMemoryManager());
        var context =
            new CompactionContext(true, memory, disk, paimonDisk, task::killTaskIfInterrupted);
        return compact(task, context, units);
      } catch (Exception e) {
        // Spark tells a denied commit and a kill apart by the exception's own type.
        return ExceptionUtils.rethrow(e);
      }
    }

    private byte[] compact(TaskContext task, CompactionContext context, Iterator<byte[]> units)
        throws IOException, CommitDeniedException {
      String user = CoreOptions.createCommitUser(table.coreOptions().toConfiguration());
      BucketCompactor compactor = new BucketCompactor(table, user, false, context);
      List<CommitMessage> messages = new ArrayList<>();
      try {
        while (units.hasNext()) {
          messages.add(step.compact(compactor, units.next()));
        }
        compactor.close();
        byte[] result = Messages.encode(messages);
        WriteTask.awaitPermission(task);
        return result;
      } catch (Throwable failure) {
        // A kill interrupts the thread, and many file systems would then refuse to delete.
        boolean interrupted = Thread.interrupted();
        IOUtils.closeQuietly(compactor);
        UncommittedFiles.delete(table, messages);
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
        throw failure;
      }
    }
  }
}
