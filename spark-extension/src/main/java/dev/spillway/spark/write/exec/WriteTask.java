package dev.spillway.spark.write.exec;

import dev.spillway.arrow.route.Routing;
import dev.spillway.spark.commit.Messages;
import dev.spillway.spark.write.TaskSpec;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.CommitDeniedException;
import scala.collection.Iterator;
import scala.runtime.AbstractFunction2;

/** One attempt at one partition of a write. Its result is encoded {@link Messages}. */
final class WriteTask<T> extends AbstractFunction2<TaskContext, Iterator<T>, byte[]>
    implements Serializable {

  /** Hands one row, batch or parcel to the writer. */
  interface Feed<T> extends Serializable {
    void feed(TaskWriter writer, T item) throws IOException;
  }

  private final TaskSpec spec;
  private final Routing routing;
  private final boolean columnarCompaction;
  private final Feed<T> feed;
  private final WriteMetrics metrics;

  WriteTask(
      TaskSpec spec,
      Routing routing,
      boolean columnarCompaction,
      Feed<T> feed,
      WriteMetrics metrics) {
    this.spec = spec;
    this.routing = routing;
    this.columnarCompaction = columnarCompaction;
    this.feed = feed;
    this.metrics = metrics;
  }

  @Override
  public byte[] apply(TaskContext context, Iterator<T> input) {
    if (!input.hasNext()) {
      return Messages.encode(List.of());
    }
    try (var writer = new TaskWriter(spec, routing, columnarCompaction)) {
      return write(context, writer, input);
    } catch (Exception e) {
      // Spark tells a denied commit, a kill and a fetch failure apart by the exception's own type.
      return ExceptionUtils.rethrow(e);
    }
  }

  private byte[] write(TaskContext context, TaskWriter writer, Iterator<T> input)
      throws IOException, CommitDeniedException {
    try {
      while (input.hasNext()) {
        feed.feed(writer, input.next());
      }
      // Finishing the files publishes nothing and is much of the work, so attempts race up to here.
      byte[] messages = Messages.encode(writer.finish());
      awaitPermission(context);
      metrics.add(writer.stats());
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

  static void awaitPermission(TaskContext context) throws CommitDeniedException {
    int stage = context.stageId();
    int partition = context.partitionId();
    int attempt = context.attemptNumber();
    if (!SparkEnv.get()
        .outputCommitCoordinator()
        .canCommit(stage, context.stageAttemptNumber(), partition, attempt)) {
      throw new CommitDeniedException(
          "Another attempt wrote this partition first, or the job has ended",
          stage,
          partition,
          attempt);
    }
    // Spark drops the result of a killed task, so nobody else would delete its files.
    context.killTaskIfInterrupted();
  }
}
