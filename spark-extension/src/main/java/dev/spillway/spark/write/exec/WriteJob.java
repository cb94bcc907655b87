package dev.spillway.spark.write.exec;

import dev.spillway.spark.shim.Scala;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import scala.reflect.ClassTag;
import scala.runtime.BoxedUnit;

/** Runs a write's tasks and commits their files, or aborts. */
final class WriteJob {
  private final BatchWrite write;
  private final WriteMetrics metrics;

  WriteJob(BatchWrite write, WriteMetrics metrics) {
    this.write = write;
    this.metrics = metrics;
  }

  <T> void run(RDD<T> input, WriteTask.Feed<T> feed) {
    int tasks = input.getNumPartitions();
    var task = new WriteTask<>(write.createBatchWriterFactory(() -> tasks), feed, metrics);
    // Filled by the scheduler's thread, which is no place for deserialization.
    var results = new AtomicReferenceArray<byte[]>(tasks);
    try {
      input
          .context()
          .runJob(
              input,
              task,
              Scala.seq(IntStream.range(0, tasks).<Object>mapToObj(i -> i).toList()),
              (partition, result) -> {
                results.set((Integer) partition, result);
                return BoxedUnit.UNIT;
              },
              ClassTag.apply(byte[].class));
      write.commit(decode(results));
    } catch (Throwable failure) {
      try {
        write.abort(decode(results));
      } catch (RuntimeException abortFailure) {
        failure.addSuppressed(abortFailure);
      }
      throw failure;
    }
  }

  private static WriterCommitMessage[] decode(AtomicReferenceArray<byte[]> results) {
    WriterCommitMessage[] messages = new WriterCommitMessage[results.length()];
    for (int i = 0; i < messages.length; i++) {
      byte[] result = results.get(i);
      if (result != null && result.length > 0) {
        messages[i] = WriteTask.decode(result);
      }
    }
    return messages;
  }
}
