package dev.spillway.spark.sink;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.spillway.spark.shim.CheckpointFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sink's record of its latest commit, under the query's checkpoint. {@code docs/formats.md} has
 * the format.
 *
 * <p>No file is ever overwritten, since some of Spark's checkpoint file managers silently keep the
 * old content.
 */
final class CommitJournal {
  private static final Logger LOG = LoggerFactory.getLogger(CommitJournal.class);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern FILE_NAME = Pattern.compile("(\\d{1,18})\\.(pending|committed)");
  private static final int VERSION = 1;
  private static final String RECORDED = "recorded";

  /**
   * A commit that was begun.
   *
   * @param plannedAt Spark's timestamp of the batch, which a replay keeps and a new plan does not
   * @param afterSnapshot the table's latest snapshot just before the commit, or 0
   * @param committed whether the commit is known to have succeeded
   */
  record Entry(long batchId, long plannedAt, long afterSnapshot, boolean committed) {}

  private final Path directory;
  private final CheckpointFiles atomicFiles;
  private final FileSystem fileSystem;
  private final List<Path> files = new ArrayList<>();
  private @Nullable Entry latest;

  /** Opens the journal of one query, and reads what an earlier run left in it. */
  CommitJournal(Path checkpoint, String queryId, Configuration hadoopConf) {
    directory = new Path(new Path(checkpoint, "spillway"), queryId);
    atomicFiles = new CheckpointFiles(directory, hadoopConf);
    try {
      fileSystem = directory.getFileSystem(hadoopConf);
      atomicFiles.createDirectory();
      for (FileStatus file : fileSystem.listStatus(directory)) {
        Matcher name = FILE_NAME.matcher(file.getPath().getName());
        if (name.matches()) {
          files.add(file.getPath());
          keepIfLatest(
              read(
                  file.getPath(),
                  Long.parseLong(name.group(1)),
                  name.group(2).equals("committed")));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot open the commit records in " + directory, e);
    }
  }

  Path directory() {
    return directory;
  }

  @Nullable Entry latest() {
    return latest;
  }

  Path pathOf(Entry entry) {
    return new Path(directory, entry.batchId() + (entry.committed() ? ".committed" : ".pending"));
  }

  /** Whether the target is known to have had a record of this query's source versions. */
  boolean hasSeenRecord() {
    return atomicFiles.exists(new Path(directory, RECORDED));
  }

  void noteRecord() {
    Path marker = new Path(directory, RECORDED);
    try {
      if (!atomicFiles.exists(marker)) {
        atomicFiles.create(marker, new byte[0]);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + marker, e);
    }
  }

  /** Durably records a commit that is about to start. Its batch must be absent from the table. */
  Entry begin(long batchId, long plannedAt, long afterSnapshot) {
    Entry entry = new Entry(batchId, plannedAt, afterSnapshot, false);
    Path path = pathOf(entry);
    try {
      if (latest != null && latest.batchId() == batchId) {
        fileSystem.delete(path, false);
      }
      write(path, entry);
      for (Path older : files) {
        if (!older.getName().equals(path.getName())) {
          fileSystem.delete(older, false);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write the commit record " + path, e);
    }
    files.clear();
    files.add(path);
    latest = entry;
    return entry;
  }

  /** Notes that the commit succeeded, so that a replay need not find its snapshot. */
  void confirm(Entry pending) {
    Entry done = new Entry(pending.batchId(), pending.plannedAt(), pending.afterSnapshot(), true);
    latest = done;
    // Failing here would fail a batch that is in the table. The pending record is still safe.
    try {
      if (fileSystem.rename(pathOf(pending), pathOf(done))) {
        files.remove(pathOf(pending));
      } else {
        LOG.warn("Could not rename {}", pathOf(pending));
      }
    } catch (IOException e) {
      LOG.warn("Could not rename {}", pathOf(pending), e);
    }
    files.add(pathOf(done));
  }

  private void keepIfLatest(Entry entry) {
    if (latest == null
        || entry.batchId() > latest.batchId()
        || (entry.batchId() == latest.batchId() && entry.committed())) {
      latest = entry;
    }
  }

  private void write(Path path, Entry entry) throws IOException {
    byte[] content =
        JSON.writeValueAsBytes(
            JSON.createObjectNode()
                .put("version", VERSION)
                .put("plannedAt", entry.plannedAt())
                .put("afterSnapshot", entry.afterSnapshot()));
    atomicFiles.create(path, content);
  }

  private Entry read(Path path, long batchId, boolean committed) throws IOException {
    try {
      JsonNode record = JSON.readTree(atomicFiles.read(path));
      JsonNode plannedAt = record.path("plannedAt");
      JsonNode afterSnapshot = record.path("afterSnapshot");
      if (record.path("version").asInt() != VERSION
          || !plannedAt.isIntegralNumber()
          || !afterSnapshot.isIntegralNumber()) {
        throw SinkErrors.unreadableRecord(path.toString(), null);
      }
      return new Entry(batchId, plannedAt.asLong(), afterSnapshot.asLong(), committed);
    } catch (JsonProcessingException e) {
      throw SinkErrors.unreadableRecord(path.toString(), e);
    }
  }
}
