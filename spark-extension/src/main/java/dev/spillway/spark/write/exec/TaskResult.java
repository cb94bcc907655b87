package dev.spillway.spark.write.exec;

import dev.spillway.arrow.write.WriteStats;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.io.DataOutputSerializer;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageSerializer;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/**
 * A task's commit messages and figures. It holds only arrays, because Kryo can build neither
 * Paimon's messages nor a record.
 */
public final class TaskResult implements WriterCommitMessage {
  private static final long serialVersionUID = 1;

  private final byte[] messages;
  private final long[] figures;

  TaskResult(List<CommitMessage> messages, WriteStats stats) throws IOException {
    DataOutputSerializer out = new DataOutputSerializer(1024);
    new CommitMessageSerializer().serializeList(messages, out);
    this.messages = out.getCopyOfBuffer();
    this.figures =
        new long[] {
          stats.rows(),
          stats.files(),
          stats.bytes(),
          stats.spillCount(),
          stats.spilledBytes(),
          stats.peakMemory(),
          stats.encodeNanos()
        };
  }

  public List<CommitMessage> messages() {
    CommitMessageSerializer serializer = new CommitMessageSerializer();
    try {
      return serializer.deserializeList(
          serializer.getVersion(), new DataInputDeserializer(messages));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public WriteStats stats() {
    return new WriteStats(
        figures[0], figures[1], figures[2], figures[3], figures[4], figures[5], figures[6]);
  }
}
