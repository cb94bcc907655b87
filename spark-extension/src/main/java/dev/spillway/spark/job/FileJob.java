package dev.spillway.spark.job;

import dev.spillway.arrow.file.UncommittedFiles;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.CommitDeniedException;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import scala.collection.Iterator;
import scala.reflect.ClassTag;
import scala.runtime.AbstractFunction2;
import scala.runtime.BoxedUnit;

/** A Spark job whose tasks write files for one commit. If it fails, no file of it is left. */
public final class FileJob {
  private FileJob() {}

  /** One attempt at one partition. It is closed whatever happens. */
  public interface Writer<T> extends Closeable {
    void add(T item) throws IOException;

    /** Writes all that is left. Nothing is visible until the messages are committed. */
    List<CommitMessage> finish() throws IOException;

    /** Runs once this attempt is the one that counts. */
    default void accepted() {}

    /** Deletes the attempt's files, also after {@link #finish}. */
    void abort() throws IOException;
  }

  /** Makes a task's writer, unless the task has no input. */
  public interface Writers<T> extends Serializable {
    Writer<T> open() throws IOException;
  }

  /** Gives the messages in the order of the tasks. From here on, the files are the caller's. */
  public static <T> List<CommitMessage> run(
      FileStoreTable table, RDD<T> items, Writers<T> writers) {
    // Filled by the scheduler's thread, which is no place for deserialization.
    SortedMap<Integer, byte[]> results = new ConcurrentSkipListMap<>();
    try {
      items
          .context()
          .runJob(
              items,
              new Task<>(writers),
              (partition, result) -> {
                results.put((Integer) partition, result);
                return BoxedUnit.UNIT;
              },
              ClassTag.apply(byte[].class));
    } catch (Throwable failure) {
      try {
        UncommittedFiles.delete(table, Messages.decode(results.values()));
      } catch (RuntimeException cleanUp) {
        failure.addSuppressed(cleanUp);
      }
      throw failure;
    }
    return Messages.decode(results.values());
  }

  /** The same for units of work that the driver has. They too travel as plain bytes. */
  public static List<CommitMessage> run(
      SparkSession session, FileStoreTable table, List<byte[]> units, Writers<byte[]> writers) {
    if (units.isEmpty()) {
      return List.of();
    }
    var spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    int tasks =
        Math.max(spark.defaultParallelism(), session.sessionState().conf().numShufflePartitions());
    return run(table, spark.parallelize(units, Math.min(units.size(), tasks)).rdd(), writers);
  }

  private static final class Task<T> extends AbstractFunction2<TaskContext, Iterator<T>, byte[]>
      implements Serializable {
    private final Writers<T> writers;

    Task(Writers<T> writers) {
      this.writers = writers;
    }

    @Override
    public byte[] apply(TaskContext task, Iterator<T> input) {
      if (!input.hasNext()) {
        return Messages.encode(List.of());
      }
      try (Writer<T> writer = writers.open()) {
        return write(task, writer, input);
      } catch (Exception e) {
        // Spark tells a denied commit, a kill and a fetch failure apart by the exception's type.
        return ExceptionUtils.rethrow(e);
      }
    }

    private byte[] write(TaskContext task, Writer<T> writer, Iterator<T> input)
        throws IOException, CommitDeniedException {
      try {
        while (input.hasNext()) {
          writer.add(input.next());
        }
        // Finishing the files publishes nothing and is much of the work, so attempts race to here.
        byte[] messages = Messages.encode(writer.finish());
        awaitPermission(task);
        writer.accepted();
        return messages;
      } catch (Throwable failure) {
        // A kill interrupts the thread, and many file systems would then refuse to delete.
        boolean interrupted = Thread.interrupted();
        try {
          writer.abort();
        } catch (Exception abortFailure) {
          failure.addSuppressed(abortFailure);
        }
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
        throw failure;
      }
    }

    private static void awaitPermission(TaskContext task) throws CommitDeniedException {
      int stage = task.stageId();
      int partition = task.partitionId();
      int attempt = task.attemptNumber();
      if (!SparkEnv.get()
          .outputCommitCoordinator()
          .canCommit(stage, task.stageAttemptNumber(), partition, attempt)) {
        throw new CommitDeniedException(
            "Another attempt wrote this partition first, or the job has ended",
            stage,
            partition,
            attempt);
      }
      // Spark drops the result of a killed task, so nobody else would delete its files.
      task.killTaskIfInterrupted();
    }
  }
}
