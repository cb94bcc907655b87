package dev.spillway.arrow.parquet.write;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.format.parquet.ParquetSchemaConverter;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.schema.MessageType;
import org.apache.paimon.types.RowType;

/**
 * The column encoders for one row type. They write one file at a time, and keep their buffers for
 * the next.
 */
public final class ParquetEncoder {
  final MessageType schema;
  final EncoderScratch scratch;
  final List<ColumnEncoder> columns = new ArrayList<>();
  final byte[] outputBuffer = new byte[64 << 10];
  private final List<LeafPath> paths;

  public ParquetEncoder(RowType type, EncoderScratch scratch) {
    this.schema = ParquetSchemaConverter.convertToParquetMessageType(type);
    this.scratch = scratch;
    this.paths = LeafPath.of(type);
    release();
  }

  /** Drops the buffers that the encoders have grown. No row group may be open. */
  void release() {
    columns.clear();
    List<ColumnDescriptor> descriptors = schema.getColumns();
    for (int i = 0; i < paths.size(); i++) {
      columns.add(new ColumnEncoder(paths.get(i), descriptors.get(i), paths.size(), scratch));
    }
  }

  /** Starts a file. The one before must be finished. */
  public ParquetFile open(OutputStream out) throws IOException {
    return new ParquetFile(this, new BufferedOutput(out, outputBuffer));
  }

  /** The heap that the encoders hold, apart from an open file's finished pages. */
  public long retainedBytes() {
    long bytes = outputBuffer.length;
    for (ColumnEncoder column : columns) {
      bytes += column.retainedBytes();
    }
    return bytes;
  }
}
