package dev.spillway.spark.write.exec;

import dev.spillway.spark.job.FileJob;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import org.apache.paimon.table.sink.CommitMessage;

/** A {@link TaskWriter} as one attempt of a write's job. */
record FedWriter<T>(TaskWriter writer, Feed<T> feed, WriteMetrics metrics)
    implements FileJob.Writer<T> {
  /** Hands one row, batch or parcel to the writer. */
  interface Feed<T> extends Serializable {
    void feed(TaskWriter writer, T item) throws IOException;
  }

  @Override
  public void add(T item) throws IOException {
    feed.feed(writer, item);
  }

  @Override
  public List<CommitMessage> finish() throws IOException {
    return writer.finish();
  }

  @Override
  public void accepted() {
    metrics.add(writer.stats());
  }

  @Override
  public void abort() throws IOException {
    writer.abort();
  }

  @Override
  public void close() throws IOException {
    writer.close();
  }
}
