package dev.spillway.spark.job;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.paimon.io.CompactIncrement;
import org.apache.paimon.io.DataIncrement;
import org.apache.paimon.io.DataInputDeserializer;
import org.apache.paimon.io.DataOutputSerializer;
import org.apache.paimon.table.sink.CommitMessage;
import org.apache.paimon.table.sink.CommitMessageImpl;
import org.apache.paimon.table.sink.CommitMessageSerializer;

/** A write's commit messages. Paimon commits their rows and their compaction as two snapshots. */
public final class Messages {
  private Messages() {}

  public static List<CommitMessage> rows(List<CommitMessage> messages) {
    return messages.stream()
        .map(CommitMessageImpl.class::cast)
        .map(it -> with(it, it.newFilesIncrement(), CompactIncrement.emptyIncrement()))
        .toList();
  }

  /** Empty if the write compacted nothing. */
  public static List<CommitMessage> compaction(List<CommitMessage> messages) {
    return messages.stream()
        .map(CommitMessageImpl.class::cast)
        .filter(it -> !it.compactIncrement().isEmpty())
        .map(it -> with(it, DataIncrement.emptyIncrement(), it.compactIncrement()))
        .toList();
  }

  /** Plain bytes need no registration with whatever serializer the job uses. */
  public static byte[] encode(List<CommitMessage> messages) {
    var bytes = new DataOutputSerializer(1024);
    try {
      new CommitMessageSerializer().serializeList(messages, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.getCopyOfBuffer();
  }

  /** The messages of several tasks, in order. */
  public static List<CommitMessage> decode(Collection<byte[]> results) {
    var serializer = new CommitMessageSerializer();
    List<CommitMessage> messages = new ArrayList<>();
    try {
      for (byte[] result : results) {
        messages.addAll(
            serializer.deserializeList(serializer.getVersion(), new DataInputDeserializer(result)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return messages;
  }

  public static CommitMessage with(
      CommitMessage message, DataIncrement added, CompactIncrement compacted) {
    return new CommitMessageImpl(
        message.partition(), message.bucket(), message.totalBuckets(), added, compacted);
  }
}
