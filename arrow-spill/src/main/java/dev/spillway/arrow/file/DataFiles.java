package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.parquet.write.EncoderScratch;
import dev.spillway.arrow.parquet.write.ParquetEncoder;
import dev.spillway.arrow.parquet.write.ParquetFile;
import dev.spillway.arrow.parquet.write.StoredRowGroups;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.io.DataFileIndexWriter;
import org.apache.paimon.io.DataFilePathFactory;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * A task's files of one shape: those that are open, the encoders that they reuse, and all that
 * exist.
 */
public final class DataFiles implements Closeable {
  // Below this, a row group cut short by memory pressure costs readers more than it frees.
  private static final long MIN_RELEASED_BYTES = 1 << 20;

  private final FileIO fileIO;
  private final FileShape shape;
  private final EncoderScratch scratch;
  private final Set<Open> open = new HashSet<>();
  private final List<Path> created = new ArrayList<>();
  private @Nullable ParquetEncoder idleEncoder;
  private long rows;
  private long bytes;
  private long encodeNanos;

  /** A finished file. */
  record Written(
      String name,
      @Nullable String externalPath,
      long size,
      long rows,
      FileShape.Stats stats,
      DataFileIndexWriter.FileIndexResult index) {
    List<String> extraFiles() {
      return Stream.ofNullable(index.independentIndexFile()).toList();
    }
  }

  public DataFiles(FileShape shape) {
    this.fileIO = shape.table().fileIO();
    this.shape = shape;
    this.scratch = new EncoderScratch(shape.settings(), shape.distinctColumns());
  }

  public FileShape shape() {
    return shape;
  }

  Open open(DataFilePathFactory paths) throws IOException {
    Path path = shape.newPath(paths);
    FileIndexes indexes = FileIndexes.of(shape, path);
    ParquetEncoder encoder =
        idleEncoder == null ? new ParquetEncoder(shape.fileType(), scratch) : idleEncoder;
    idleEncoder = null;
    created.add(path);
    OutputStream stream = fileIO.newOutputStream(path, false);
    try {
      Open file = new Open(path, paths.isExternalPath(), encoder, stream, indexes);
      open.add(file);
      return file;
    } catch (IOException | RuntimeException e) {
      IOUtils.closeQuietly(stream);
      throw e;
    }
  }

  /** The heap that the open files and the encoders hold. */
  public long retainedBytes() {
    long retained =
        scratch.retainedBytes() + (idleEncoder == null ? 0 : idleEncoder.retainedBytes());
    for (Open file : open) {
      retained += file.parquet.retainedBytes();
      retained += file.indexes == null ? 0 : file.indexes.retainedBytes();
    }
    return retained;
  }

  /** Frees what memory it can, by ending the open files' row groups early. */
  public void release() throws IOException {
    idleEncoder = null;
    for (Open file : open) {
      if (file.parquet.retainedBytes() >= MIN_RELEASED_BYTES) {
        file.parquet.release();
      }
    }
    scratch.release();
  }

  /** Writes out the row groups that have reached this size, to free their memory. */
  public void flushRowGroups(long atLeastBytes) throws IOException {
    for (Open file : open) {
      if (file.parquet.bufferedBytes() >= atLeastBytes) {
        file.parquet.release();
      }
    }
  }

  public long fileCount() {
    return created.size();
  }

  /** Of the finished files. */
  public long rows() {
    return rows;
  }

  /** Of the finished files. */
  public long bytes() {
    return bytes;
  }

  public long encodeNanos() {
    return encodeNanos;
  }

  public void deleteAll() {
    for (Path path : created) {
      fileIO.deleteQuietly(path);
      if (!shape.indexes().isEmpty()) {
        fileIO.deleteQuietly(DataFilePathFactory.dataFileToFileIndexPath(path));
      }
    }
  }

  /** A file still open belongs to a failed write, and is about to be deleted. */
  @Override
  public void close() {
    open.forEach(file -> IOUtils.closeQuietly(file.stream));
    open.clear();
    idleEncoder = null;
    scratch.close();
  }

  /** A Parquet file being written, with its indexes. */
  final class Open {
    private final Path path;
    private final boolean external;
    private final ParquetEncoder encoder;
    private final OutputStream stream;
    private final ParquetFile parquet;
    private final @Nullable FileIndexes indexes;
    private long fileRows;

    private Open(
        Path path,
        boolean external,
        ParquetEncoder encoder,
        OutputStream stream,
        @Nullable FileIndexes indexes)
        throws IOException {
      this.path = path;
      this.external = external;
      this.encoder = encoder;
      this.stream = stream;
      this.parquet = encoder.open(stream);
      this.indexes = indexes;
    }

    long rows() {
      return fileRows;
    }

    long size() {
      return parquet.size();
    }

    /** The batch starts with the file's columns. */
    void write(Batch batch, int from, int to) throws IOException {
      long start = System.nanoTime();
      parquet.write(batch, from, to);
      if (indexes != null) {
        indexes.add(batch, from, to);
      }
      fileRows += to - from;
      encodeNanos += System.nanoTime() - start;
    }

    /** For a file without indexes. */
    void copy(StoredRowGroups source, int group) throws IOException {
      parquet.copy(source, group);
      fileRows += source.rows(group);
    }

    Written finish() throws IOException {
      long start = System.nanoTime();
      ParquetMetadata footer = parquet.finish();
      stream.flush();
      stream.close();
      DataFileIndexWriter.FileIndexResult index =
          indexes == null ? DataFileIndexWriter.EMPTY_RESULT : indexes.finish();
      encodeNanos += System.nanoTime() - start;
      open.remove(this);
      // After the few slots of the start, only one file is open at a time.
      idleEncoder = encoder;
      rows += fileRows;
      bytes += size();
      return new Written(
          path.getName(),
          external ? path.toString() : null,
          size(),
          fileRows,
          shape.stats(path, size(), footer),
          index);
    }
  }
}
