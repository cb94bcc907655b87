package dev.spillway.spark.shim;

import java.io.IOException;
import java.io.InputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.execution.streaming.CheckpointFileManager;

/** Small files in one folder of a checkpoint, written as Spark writes its own. */
public final class CheckpointFiles {
  private final Path directory;
  private final CheckpointFileManager manager;

  public CheckpointFiles(Path directory, Configuration hadoop) {
    this.directory = directory;
    this.manager = CheckpointFileManager.create(directory, hadoop);
  }

  public void createDirectory() {
    manager.mkdirs(directory);
  }

  public boolean exists(Path file) {
    return manager.exists(file);
  }

  /** Creates a file that readers see whole or not at all. */
  public void create(Path file, byte[] content) throws IOException {
    var out = manager.createAtomic(file, false);
    try {
      out.write(content);
      out.close();
    } catch (IOException | RuntimeException e) {
      out.cancel();
      throw e;
    }
  }

  public byte[] read(Path file) throws IOException {
    try (InputStream in = manager.open(file)) {
      return in.readAllBytes();
    }
  }
}
