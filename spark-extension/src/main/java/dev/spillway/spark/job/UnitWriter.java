package dev.spillway.spark.job;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.file.UncommittedFiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.CommitMessage;

/** A task's writer where each unit of work gives one message, and cleans up if it fails itself. */
public final class UnitWriter implements FileJob.Writer<byte[]> {
  /** Does one unit. */
  public interface Step {
    CommitMessage apply(byte[] unit) throws IOException;
  }

  private final FileStoreTable table;
  private final Step step;
  private final List<CommitMessage> messages = new ArrayList<>();
  private List<AutoCloseable> resources;

  /** The resources are closed in order, before the task ends or its files are deleted. */
  public UnitWriter(FileStoreTable table, Step step, List<AutoCloseable> resources) {
    this.table = table;
    this.step = step;
    this.resources = resources;
  }

  @Override
  public void add(byte[] unit) throws IOException {
    messages.add(step.apply(unit));
  }

  @Override
  public List<CommitMessage> finish() throws IOException {
    close();
    return messages;
  }

  @Override
  public void abort() throws IOException {
    try {
      close();
    } finally {
      UncommittedFiles.delete(table, messages);
    }
  }

  @Override
  public void close() throws IOException {
    List<AutoCloseable> open = resources;
    resources = List.of();
    Closing.all(open);
  }
}
