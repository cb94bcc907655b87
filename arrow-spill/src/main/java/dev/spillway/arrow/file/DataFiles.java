package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.parquet.EncoderScratch;
import dev.spillway.arrow.parquet.ParquetEncoder;
import dev.spillway.arrow.parquet.ParquetFile;
import dev.spillway.arrow.spill.SpillFiles;
import dev.spillway.arrow.write.WriteStats;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.paimon.utils.IOUtils;

/**
 * The data files of one task: those that are open, the encoders that they reuse, and all that
 * exist.
 */
public final class DataFiles implements Closeable {
  private final FileIO fileIO;
  private final FileShape shape;
  private final EncoderScratch workspace;
  private final Deque<ParquetEncoder> idleEncoders = new ArrayDeque<>();
  private final Set<Open> open = new HashSet<>();
  private final List<Path> created = new ArrayList<>();
  private long rows;
  private long bytes;
  private long encodeNanos;

  public DataFiles(FileIO fileIO, FileShape shape) {
    this.fileIO = fileIO;
    this.shape = shape;
    this.workspace = new EncoderScratch(shape.settings());
  }

  Open open(DataFilePathFactory paths) throws IOException {
    Path path = paths.newPath();
    created.add(path);
    ParquetEncoder encoder =
        idleEncoders.isEmpty()
            ? new ParquetEncoder(shape.fileType(), workspace)
            : idleEncoders.pop();
    OutputStream stream = fileIO.newOutputStream(path, false);
    try {
      Open file = new Open(path, paths.isExternalPath(), encoder, stream);
      open.add(file);
      return file;
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(stream);
      throw e;
    }
  }

  /** The heap that the open files hold. */
  public long retainedBytes() {
    long retained = 0;
    for (Open file : open) {
      retained += file.parquet.bufferedBytes() + file.encoder.retainedBytes();
    }
    return retained;
  }

  /** Writes out the row groups that have reached this size, to free their memory. */
  public void flushRowGroups(long atLeastBytes) throws IOException {
    for (Open file : open) {
      if (file.parquet.bufferedBytes() >= atLeastBytes) {
        file.parquet.flushRowGroup();
      }
    }
  }

  public WriteStats stats(SpillFiles spills, long peakMemory) {
    return new WriteStats(
        rows,
        created.size(),
        bytes,
        spills.filesWritten(),
        spills.bytesWritten(),
        peakMemory,
        encodeNanos);
  }

  public void deleteAll() {
    created.forEach(fileIO::deleteQuietly);
  }

  /** A file still open belongs to a failed write, and is about to be deleted. */
  @Override
  public void close() {
    open.forEach(file -> IOUtils.closeQuietly(file.stream));
    open.clear();
    idleEncoders.clear();
    workspace.close();
  }

  /** A file being written. */
  final class Open {
    private final Path path;
    private final boolean external;
    private final ParquetEncoder encoder;
    private final OutputStream stream;
    private final ParquetFile parquet;
    private long fileRows;

    private Open(Path path, boolean external, ParquetEncoder encoder, OutputStream stream)
        throws IOException {
      this.path = path;
      this.external = external;
      this.encoder = encoder;
      this.stream = stream;
      this.parquet = encoder.open(stream);
    }

    long rows() {
      return fileRows;
    }

    long size() {
      return parquet.size();
    }

    void write(Batch batch, int from, int to) throws IOException {
      long start = System.nanoTime();
      parquet.write(batch, from, to);
      fileRows += to - from;
      encodeNanos += System.nanoTime() - start;
    }

    FileShape.Written finish() throws IOException {
      long start = System.nanoTime();
      ParquetMetadata footer = parquet.finish();
      stream.flush();
      stream.close();
      encodeNanos += System.nanoTime() - start;
      open.remove(this);
      // After the few slots of the start, only one file is open at a time.
      if (idleEncoders.isEmpty()) {
        idleEncoders.push(encoder);
      }
      rows += fileRows;
      bytes += size();
      return new FileShape.Written(path, external, size(), fileRows, footer);
    }
  }
}
