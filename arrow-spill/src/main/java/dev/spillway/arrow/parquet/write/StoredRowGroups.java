package dev.spillway.arrow.parquet.write;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.format.parquet.ParquetInputFile;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.format.parquet.ParquetUtil;
import org.apache.paimon.fs.FileIO;
import org.apache.paimon.fs.Path;
import org.apache.paimon.options.Options;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesUtils;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.format.ColumnChunk;
import org.apache.paimon.shade.org.apache.parquet.format.FileMetaData;
import org.apache.paimon.shade.org.apache.parquet.format.Util;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.paimon.shade.org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.paimon.shade.org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.paimon.shade.org.apache.parquet.io.SeekableInputStream;
import org.apache.paimon.types.RowType;

/**
 * The row groups of a finished Parquet file, which a new file can take over without decoding them.
 */
public final class StoredRowGroups implements Closeable {
  private static final int TRAILER_BYTES = 8;

  private final ParquetInputFile file;
  private final ParquetFileReader reader;

  public StoredRowGroups(FileIO fileIO, Path path, long size) throws IOException {
    this.file = ParquetInputFile.fromPath(fileIO, path, size);
    this.reader = ParquetUtil.getParquetReader(fileIO, path, size, new Options());
  }

  public int count() {
    return reader.getFooter().getBlocks().size();
  }

  public long rows(int group) {
    return block(group).getRowCount();
  }

  /**
   * Whether a row group is large enough to stay as it is, and would get the same schema, codec and
   * statistics if it were written anew.
   */
  public boolean canStay(int group, RowType type, ParquetSettings settings) {
    var footer = reader.getFooter().getFileMetaData();
    return isLarge(block(group).getCompressedSize(), settings)
        // Other writers leave NaN out of their bounds.
        && String.valueOf(footer.getCreatedBy()).startsWith("parquet-mr")
        && footer.getSchema().equals(ParquetSchemaConverter.convertToParquetMessageType(type))
        && block(group).getColumns().stream()
            .allMatch(chunk -> chunk.getCodec() == settings.codec() && hasStatistics(chunk));
  }

  public static boolean isLarge(long bytes, ParquetSettings settings) {
    return bytes >= settings.rowGroupBytes() / 4;
  }

  /** With its page indexes. */
  void copy(int group, ParquetFileWriter target) throws IOException {
    List<ColumnDescriptor> columns = reader.getFooter().getFileMetaData().getSchema().getColumns();
    try (SeekableInputStream in = file.newStream()) {
      List<ColumnChunk> stored = storedFooter(in).row_groups.get(group).columns;
      target.startBlock(rows(group));
      for (int i = 0; i < columns.size(); i++) {
        ColumnChunkMetaData chunk = block(group).getColumns().get(i);
        restoreBounds(chunk, stored.get(i));
        target.appendColumnChunk(
            columns.get(i),
            in,
            chunk,
            null,
            reader.readColumnIndex(chunk),
            reader.readOffsetIndex(chunk));
      }
      target.endBlock();
    }
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private BlockMetaData block(int group) {
    return reader.getFooter().getBlocks().get(group);
  }

  private FileMetaData storedFooter(SeekableInputStream in) throws IOException {
    long end = file.getLength() - TRAILER_BYTES;
    in.seek(end);
    in.seek(end - BytesUtils.readIntLittleEndian(in));
    return Util.readFileMetaData(new BufferedInputStream(in));
  }

  /** parquet-java reads a least value of 0.0 as -0.0, and Paimon answers {@code min} from it. */
  @SuppressWarnings("deprecation") // The builder that replaces this is what changes them.
  private static void restoreBounds(ColumnChunkMetaData chunk, ColumnChunk stored) {
    var bounds = stored.meta_data.statistics;
    if (bounds.isSetMin_value() && bounds.isSetMax_value()) {
      chunk.getStatistics().setMinMaxFromBytes(bounds.getMin_value(), bounds.getMax_value());
    }
  }

  /** A footer has no bounds for NaN, INT96 or very long strings. */
  private static boolean hasStatistics(ColumnChunkMetaData chunk) {
    var statistics = chunk.getStatistics();
    return statistics.isNumNullsSet()
        && (statistics.hasNonNullValue() || statistics.getNumNulls() == chunk.getValueCount());
  }
}
