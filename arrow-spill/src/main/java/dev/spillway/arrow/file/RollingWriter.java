package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BatchConsumer;
import dev.spillway.arrow.parquet.write.StoredRowGroups;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.io.DataFileMeta;
import org.apache.paimon.io.DataFilePathFactory;
import org.jspecify.annotations.Nullable;

/** Writes the rows of one partition and bucket, and starts a new file whenever one is full. */
public final class RollingWriter implements BatchConsumer {
  // Paimon's own interval between looks at a file's size.
  private static final int SIZE_CHECK_ROWS = 1000;

  private final FileShape shape;
  private final Opener opener;
  private final List<DataFileMeta> finished = new ArrayList<>();
  private long finishedRows;
  private @Nullable FileWriter current;

  private interface Opener {
    FileWriter open(long rowsBefore) throws IOException;
  }

  private RollingWriter(FileShape shape, Opener opener) {
    this.shape = shape;
    this.opener = opener;
  }

  /** For a primary-key table's records, in key order. */
  public static RollingWriter ofRecords(DataFiles files, DataFilePathFactory paths) {
    FileShape shape = files.shape();
    return new RollingWriter(shape, rowsBefore -> new KeyedFileWriter(shape, files.open(paths)));
  }

  /** For an append table's rows, the first of which has this sequence number. */
  public static RollingWriter ofRows(
      DataFiles files, DataFilePathFactory paths, long firstSequence) {
    FileShape shape = files.shape();
    // With row tracking, the commit gives its snapshot's id only to the files that start at 0.
    boolean fromZero = shape.table().coreOptions().rowTrackingEnabled();
    return new RollingWriter(
        shape,
        rowsBefore ->
            new AppendFileWriter(
                shape, files.open(paths), fromZero ? 0 : firstSequence + rowsBefore));
  }

  @Override
  public void accept(Batch batch, int from, int to) throws IOException {
    for (int start = from; start < to; ) {
      FileWriter writer = openFile();
      DataFiles.Open file = writer.file();
      int rows = to - start < 2 * SIZE_CHECK_ROWS ? to - start : SIZE_CHECK_ROWS;
      int end = start + (int) Math.min(rows, shape.targetRows() - file.rows());
      writer.accept(batch, start, end);
      finishIfFull(file);
      start = end;
    }
  }

  /** Adds a row group of an append table as it is. */
  public void copy(StoredRowGroups source, int group) throws IOException {
    DataFiles.Open file = openFile().file();
    file.copy(source, group);
    finishIfFull(file);
  }

  /** Ends the open file, if there is one. Later rows go to a new one. */
  public void finishFile() throws IOException {
    if (current != null) {
      finishedRows += current.file().rows();
      finished.add(current.finish());
      current = null;
    }
  }

  /** Ends the open file, and gives all files in order. */
  public List<DataFileMeta> finish() throws IOException {
    finishFile();
    return finished;
  }

  private FileWriter openFile() throws IOException {
    FileWriter writer = current != null ? current : opener.open(finishedRows);
    current = writer;
    return writer;
  }

  private void finishIfFull(DataFiles.Open file) throws IOException {
    if (file.rows() >= shape.targetRows() || file.size() >= shape.targetBytes()) {
      finishFile();
    }
  }
}
