package dev.spillway.spark.sink;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.spillway.spark.input.ChangeInput;
import dev.spillway.spark.paimon.PaimonTables;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.ObjLongConsumer;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.apache.paimon.table.FileStoreTable;

/**
 * The keys and orders of the events that a table has taken. Each batch has a folder of files, and
 * an index that names them and the batch before. So a chain holds only what was committed.
 *
 * @param root has a folder for each hour
 */
record EventFiles(FileIO files, Path root, String table) implements Serializable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int VERSION = 1;
  private static final int RECORD_BYTES = 3 * Long.BYTES;

  /** A 128-bit hash of a primary key. */
  record KeyHash(long high, long low) {}

  /**
   * A batch, and all before it.
   *
   * @param index the path of its index under the root, or empty if there is no batch
   * @param highest the highest order in any of them
   */
  record Chain(String index, long highest) implements Serializable {
    static final Chain NONE = new Chain("", Long.MIN_VALUE);
  }

  /** One task's file, by its path under the root. */
  record Part(String name, long lowest, long highest) implements Serializable {}

  static EventFiles of(FileStoreTable table) {
    String branch = PaimonTables.identityOf(table);
    return new EventFiles(table.fileIO(), new Path(branch + "/spillway/events"), table.fullName());
  }

  static String newFolder() {
    return hourOf(Instant.now()) + "/" + UUID.randomUUID();
  }

  DataOutputStream create(String name) throws IOException {
    return new DataOutputStream(
        new BufferedOutputStream(files.newOutputStream(new Path(root, name), false), 1 << 16));
  }

  static void write(DataOutputStream out, KeyHash key, long order) throws IOException {
    out.writeLong(key.high());
    out.writeLong(key.low());
    out.writeLong(order);
  }

  void read(String name, ObjLongConsumer<KeyHash> events) throws IOException {
    Path path = new Path(root, name);
    long count = files.getFileSize(path) / RECORD_BYTES;
    try (var in =
        new DataInputStream(new BufferedInputStream(files.newInputStream(path), 1 << 16))) {
      for (long i = 0; i < count; i++) {
        events.accept(new KeyHash(in.readLong(), in.readLong()), in.readLong());
      }
    }
  }

  /** Stores the index of a batch that follows this chain. */
  Chain append(Chain previous, String folder, List<Part> parts) throws IOException {
    ObjectNode index =
        JSON.createObjectNode()
            .put("version", VERSION)
            .put("previous", previous.index())
            .put("previousHighest", previous.highest());
    ObjectNode named = index.putObject("files");
    parts.forEach(part -> named.put(part.name(), part.highest()));
    String name = folder + "/index-" + UUID.randomUUID();
    files.writeFile(new Path(root, name), index.toString(), false);
    return new Chain(
        name, parts.stream().mapToLong(Part::highest).reduce(previous.highest(), Math::max));
  }

  /**
   * Shows every event of a chain that has a higher order than this, and maybe others.
   *
   * @param known an earlier part of the chain, which is left out
   */
  void readAbove(long order, Chain chain, Chain known, ObjLongConsumer<KeyHash> events)
      throws IOException {
    while (chain.highest() > order && !chain.equals(known)) {
      try {
        Path path = new Path(root, chain.index());
        JsonNode index = JSON.readTree(files.readFileUtf8(path));
        if (index.path("version").asInt() != VERSION) {
          throw SinkErrors.unreadableRecord(path.toString(), null);
        }
        for (var part : index.required("files").properties()) {
          if (part.getValue().asLong() > order) {
            read(part.getKey(), events);
          }
        }
        chain =
            new Chain(
                index.required("previous").asText(), index.required("previousHighest").asLong());
      } catch (FileNotFoundException forgotten) {
        throw SinkErrors.eventTooLate(
            table, ChangeInput.versionIn(order), ChangeInput.versionIn(chain.highest()), forgotten);
      }
    }
  }

  void deleteBefore(Instant time) throws IOException {
    for (FileStatus hour : files.exists(root) ? files.listStatus(root) : new FileStatus[0]) {
      String name = hour.getPath().getName();
      if (name.matches("\\d{1,18}") && Long.parseLong(name) < hourOf(time)) {
        files.delete(hour.getPath(), true);
      }
    }
  }

  private static long hourOf(Instant time) {
    return Duration.between(Instant.EPOCH, time).toHours();
  }
}
