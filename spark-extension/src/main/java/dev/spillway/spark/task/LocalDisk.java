package dev.spillway.spark.task;

import dev.spillway.arrow.task.SpillDisk;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.paimon.disk.IOManager;
import org.apache.spark.SparkEnv;

/** Spark's local directories, with its I/O encryption. */
public final class LocalDisk implements SpillDisk {
  private final SparkEnv env = SparkEnv.get();

  @Override
  public File newFile() {
    return env.blockManager().diskBlockManager().createTempLocalBlock()._2();
  }

  @Override
  public OutputStream write(File file) throws IOException {
    return env.serializerManager().wrapForEncryption(SpillDisk.super.write(file));
  }

  @Override
  public InputStream read(File file) throws IOException {
    return env.serializerManager().wrapForEncryption(SpillDisk.super.read(file));
  }

  /** For Paimon's compaction. It makes its directories only when it needs them. */
  public IOManager newIoManager() {
    return IOManager.create(env.blockManager().diskBlockManager().localDirsString());
  }
}
