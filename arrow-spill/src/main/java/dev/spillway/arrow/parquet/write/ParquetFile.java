package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.column.Batch;
import java.io.IOException;
import java.util.Map;
import org.apache.paimon.shade.org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.paimon.shade.org.apache.parquet.column.ParquetProperties;
import org.apache.paimon.shade.org.apache.parquet.column.page.PageWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.jspecify.annotations.Nullable;

/** One Parquet file being written, a row group at a time. */
public final class ParquetFile {
  private static final Map<String, String> FOOTER_KEYS =
      Map.of("spillway.version", SpillwayVersion.current());
  private static final int INDEX_BOUND_BYTES =
      ParquetProperties.DEFAULT_COLUMN_INDEX_TRUNCATE_LENGTH;
  // An estimate of what parquet-java keeps of a column chunk until the footer is written.
  private static final int CHUNK_METADATA_BYTES = 1024;

  private final ParquetEncoder encoder;
  private final BufferedOutput out;
  private final ParquetFileWriter writer;
  private final PageWriter[] pages;
  private @Nullable ColumnChunkPageWriteStore rowGroup;
  private long rowGroupRows;
  private long bufferedBytes;
  private long pageBytes;
  private long chunkCount;

  ParquetFile(ParquetEncoder encoder, BufferedOutput out) throws IOException {
    this.encoder = encoder;
    this.out = out;
    this.pages = new PageWriter[encoder.columns.size()];
    this.writer =
        new ParquetFileWriter(
            out,
            encoder.schema,
            ParquetFileWriter.Mode.CREATE,
            encoder.scratch.settings().rowGroupBytes(),
            /* maxPaddingSize= */ 0,
            INDEX_BOUND_BYTES,
            /* statisticsTruncateLength= */ Integer.MAX_VALUE,
            /* pageWriteChecksumEnabled= */ true);
    writer.start();
  }

  public void write(Batch batch, int from, int to) throws IOException {
    if (rowGroup == null) {
      startRowGroup();
    }
    long bytes = 0;
    pageBytes = 0;
    for (int i = 0; i < pages.length; i++) {
      ColumnEncoder column = encoder.columns.get(i);
      encoder.scratch.compressor().expectAgain(column.isKeyCopy());
      column.write(batch, from, to, pages[i]);
      bytes += column.bufferedBytes();
      pageBytes += pages[i].getMemSize();
    }
    encoder.scratch.compressor().forget();
    encoder.scratch.trim();
    bufferedBytes = bytes + pageBytes;
    rowGroupRows += to - from;
    if (bufferedBytes >= encoder.scratch.settings().rowGroupBytes()) {
      flushRowGroup();
    }
  }

  /** Ends the open row group, and adds one of another file. */
  public void copy(StoredRowGroups source, int group) throws IOException {
    flushRowGroup();
    source.copy(group, writer);
    chunkCount += pages.length;
  }

  /** The bytes of the open row group, with its unfinished pages at their raw size. */
  public long bufferedBytes() {
    return bufferedBytes;
  }

  /** All the heap that the file and its encoder hold. */
  public long retainedBytes() {
    return pageBytes + encoder.retainedBytes() + chunkCount * CHUNK_METADATA_BYTES;
  }

  /** Writes the row group out, and frees the encoder's buffers too. The file stays open. */
  public void release() throws IOException {
    flushRowGroup();
    encoder.release();
    encoder.scratch.release();
  }

  /** The file's size: an estimate while it is open, and exact once it is finished. */
  public long size() {
    return out.getPos() + bufferedBytes;
  }

  /** Writes the indexes and the footer. The caller closes the stream. */
  public ParquetMetadata finish() throws IOException {
    flushRowGroup();
    writer.end(FOOTER_KEYS);
    out.flush();
    return writer.getFooter();
  }

  private void flushRowGroup() throws IOException {
    try (ColumnChunkPageWriteStore chunks = rowGroup) {
      if (chunks == null) {
        return;
      }
      rowGroup = null;
      for (int i = 0; i < pages.length; i++) {
        ColumnEncoder column = encoder.columns.get(i);
        encoder.scratch.compressor().expectAgain(column.isKeyCopy());
        column.finishChunk(pages[i]);
      }
      encoder.scratch.compressor().forget();
      writer.startBlock(rowGroupRows);
      chunks.flushToFileWriter(writer);
      writer.endBlock();
    }
    rowGroupRows = 0;
    bufferedBytes = 0;
    pageBytes = 0;
  }

  private void startRowGroup() {
    ColumnChunkPageWriteStore chunks =
        new ColumnChunkPageWriteStore(
            encoder.scratch.compressor(),
            encoder.schema,
            HeapByteBufferAllocator.getInstance(),
            INDEX_BOUND_BYTES);
    for (int i = 0; i < pages.length; i++) {
      ColumnEncoder column = encoder.columns.get(i);
      column.startChunk();
      pages[i] = chunks.getPageWriter(column.descriptor());
    }
    rowGroup = chunks;
    chunkCount += pages.length;
  }
}
