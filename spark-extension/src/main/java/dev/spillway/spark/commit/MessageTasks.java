package dev.spillway.spark.commit;

import java.io.Serializable;
import java.util.List;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Runs a step in Spark tasks for each of a write's commit messages. */
final class MessageTasks {
  private MessageTasks() {}

  /** Gives the messages of the files that it wrote. */
  interface Step extends Serializable {
    List<CommitMessage> apply(CommitMessage message) throws Exception;
  }

  static List<CommitMessage> run(List<CommitMessage> messages, Step step) {
    List<byte[]> work = messages.stream().map(it -> Messages.encode(List.of(it))).toList();
    var spark = JavaSparkContext.fromSparkContext(SparkSession.active().sparkContext());
    return Messages.decode(
        spark
            .parallelize(work, Math.min(work.size(), spark.defaultParallelism()))
            .map(bytes -> Messages.encode(step.apply(Messages.decode(List.of(bytes)).get(0))))
            .collect());
  }
}
