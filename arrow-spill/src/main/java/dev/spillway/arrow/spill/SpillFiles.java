package dev.spillway.arrow.spill;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.ColumnarErrors;
import dev.spillway.arrow.task.SpillDisk;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.compression.CompressOptions;
import org.apache.paimon.options.Options;

/** One task's spill files. Closing removes any that are left. */
public final class SpillFiles implements Closeable {
  private final SpillDisk disk;
  private final BlockFormat format;
  private final Map<File, Long> sizes = new HashMap<>();
  private long bytesOnDisk;
  private long filesWritten;
  private long bytesWritten;

  /** What fills a file. */
  public interface Content {
    void writeTo(WritableByteChannel out) throws IOException;
  }

  public SpillFiles(SpillDisk disk, CompressOptions compression) {
    this.disk = disk;
    this.format = new BlockFormat(compression);
  }

  /**
   * With the table's codec if it chooses one or its level. Otherwise with LZ4: on packed runs it
   * gives files as small as zstd does on plain ones, in a third of the time.
   */
  public static SpillFiles of(SpillDisk disk, CoreOptions table) {
    Options options = table.toConfiguration();
    boolean chosen =
        options.contains(CoreOptions.SPILL_COMPRESSION)
            || options.contains(CoreOptions.SPILL_COMPRESSION_ZSTD_LEVEL);
    return new SpillFiles(
        disk, chosen ? table.spillCompressOptions() : new CompressOptions("lz4", 0));
  }

  public File write(Content content) throws IOException {
    File file = disk.newFile();
    sizes.put(file, 0L);
    try (BlockWriter out = new BlockWriter(file.toString(), create(file), format)) {
      content.writeTo(out);
      out.finish();
    }
    long size = file.length();
    sizes.put(file, size);
    bytesOnDisk += size;
    bytesWritten += size;
    filesWritten++;
    return file;
  }

  public ReadableByteChannel read(File file) throws IOException {
    return new BlockReader(file.toString(), disk.read(file), format);
  }

  public void delete(File file) throws IOException {
    Files.deleteIfExists(file.toPath());
    bytesOnDisk -= Objects.requireNonNull(sizes.remove(file));
  }

  public long bytesOnDisk() {
    return bytesOnDisk;
  }

  public long filesWritten() {
    return filesWritten;
  }

  public long bytesWritten() {
    return bytesWritten;
  }

  @Override
  public void close() throws IOException {
    List<Closeable> steps = new ArrayList<>();
    sizes.keySet().forEach(file -> steps.add(() -> delete(file)));
    steps.add(format::close);
    Closing.all(steps);
  }

  private OutputStream create(File file) {
    try {
      return disk.write(file);
    } catch (IOException e) {
      throw ColumnarErrors.spillFailed(file.toString(), e);
    }
  }
}
