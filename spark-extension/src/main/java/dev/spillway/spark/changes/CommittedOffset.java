package dev.spillway.spark.changes;

import dev.spillway.spark.shim.CheckpointFiles;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * The offset that a restart would go on from. Spark tells a source of a finished batch late, and
 * under asynchronous progress tracking before the checkpoint has it, if it ever does.
 *
 * @param source the source's folder, {@code sources/<n>} in the checkpoint
 */
record CommittedOffset(Path source, Configuration hadoop) {
  /** A file of offsets has its version and the batch's settings before a line for each source. */
  private static final int HEADER_LINES = 2;

  /** Empty if the checkpoint has no finished batch of this source. */
  Optional<String> read() throws IOException {
    Path checkpoint = source.getParent().getParent();
    try {
      OptionalLong batch =
          Arrays.stream(
                  checkpoint.getFileSystem(hadoop).listStatus(new Path(checkpoint, "commits")))
              .map(FileStatus::getPath)
              .map(Path::getName)
              .filter(name -> name.matches("[0-9]+"))
              .mapToLong(Long::parseLong)
              .max();
      if (batch.isEmpty()) {
        return Optional.empty();
      }
      Path offsets = new Path(checkpoint, "offsets");
      byte[] file =
          new CheckpointFiles(offsets, hadoop)
              .read(new Path(offsets, Long.toString(batch.getAsLong())));
      return new String(file, StandardCharsets.UTF_8)
          .lines()
          .skip(HEADER_LINES + Long.parseLong(source.getName()))
          .findFirst()
          .filter(offset -> !offset.equals("-"));
    } catch (FileNotFoundException purged) {
      return Optional.empty();
    }
  }
}
