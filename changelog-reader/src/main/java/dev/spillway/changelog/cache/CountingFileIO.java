package dev.spillway.changelog.cache;

import java.io.IOException;
import java.util.concurrent.atomic.LongAdder;
import org.apache.paimon.catalog.CatalogContext;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.FileStatus;
import org.apache.paimon.fs.Path;
import org.apache.paimon.fs.PositionOutputStream;
import org.apache.paimon.fs.SeekableInputStream;
import org.apache.paimon.fs.SeekableInputStreamWrapper;
import org.apache.paimon.fs.VectoredReadable;

/** A table's storage, which counts the bytes that are read from it, on whatever thread. */
record CountingFileIO(FileIO files, LongAdder bytes) implements FileIO {
  @Override
  public SeekableInputStream newInputStream(Path path) throws IOException {
    SeekableInputStream in = files.newInputStream(path);
    return in instanceof VectoredReadable vectored
        ? new VectoredStream(in, vectored, bytes)
        : new Stream(in, bytes);
  }

  @Override
  public boolean isObjectStore() {
    return files.isObjectStore();
  }

  @Override
  public void configure(CatalogContext context) {
    files.configure(context);
  }

  @Override
  public PositionOutputStream newOutputStream(Path path, boolean overwrite) throws IOException {
    return files.newOutputStream(path, overwrite);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return files.getFileStatus(path);
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    return files.listStatus(path);
  }

  @Override
  public boolean exists(Path path) throws IOException {
    return files.exists(path);
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    return files.delete(path, recursive);
  }

  @Override
  public boolean mkdirs(Path path) throws IOException {
    return files.mkdirs(path);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    return files.rename(from, to);
  }

  private static class Stream extends SeekableInputStreamWrapper {
    private final LongAdder bytes;

    Stream(SeekableInputStream in, LongAdder bytes) {
      super(in);
      this.bytes = bytes;
    }

    @Override
    public int read() throws IOException {
      int value = super.read();
      counted(value < 0 ? 0 : 1);
      return value;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      return counted(super.read(buffer, offset, length));
    }

    int counted(int read) {
      bytes.add(Math.max(0, read));
      return read;
    }
  }

  /** Parquet fetches a row group's columns in parallel from such a stream. */
  private static final class VectoredStream extends Stream implements VectoredReadable {
    private final VectoredReadable vectored;

    VectoredStream(SeekableInputStream in, VectoredReadable vectored, LongAdder bytes) {
      super(in, bytes);
      this.vectored = vectored;
    }

    @Override
    public int pread(long position, byte[] buffer, int offset, int length) throws IOException {
      return counted(vectored.pread(position, buffer, offset, length));
    }
  }
}
