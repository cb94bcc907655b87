package dev.spillway.spark.view.delta;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.spark.shim.Scala;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InterpretedUnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;

/**
 * Rows in arrays of bytes, each behind its length. Spark sizes and serializes an array at once,
 * where it would visit each row.
 */
final class PackedRows implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int CHUNK_BYTES = 256 << 10;

  private final StructType schema;

  PackedRows(StructType schema) {
    this.schema = schema;
  }

  /** Gives equal rows equal bytes. Compiling it would take longer than a small refresh's rows. */
  UnsafeProjection canonical() {
    return InterpretedUnsafeProjection.createProjection(
        Scala.seq(
            IntStream.range(0, schema.size())
                .<Expression>mapToObj(
                    i -> new BoundReference(i, schema.fields()[i].dataType(), true))
                .toList()));
  }

  Iterator<byte[]> pack(Iterator<InternalRow> rows) {
    UnsafeProjection unsafe = canonical();
    var chunk = new GrowableBytes();
    return Stream.generate(() -> nextChunk(rows, unsafe, chunk))
        .takeWhile(bytes -> bytes.length > 0)
        .iterator();
  }

  List<InternalRow> unpack(byte[] chunk) {
    List<InternalRow> rows = new ArrayList<>();
    for (int at = 0; at < chunk.length; ) {
      int size = (int) GrowableBytes.longAt(chunk, at);
      var row = new UnsafeRow(schema.size());
      row.pointTo(chunk, Platform.BYTE_ARRAY_OFFSET + (long) at + Long.BYTES, size);
      rows.add(row);
      at += Long.BYTES + size;
    }
    return rows;
  }

  private static byte[] nextChunk(
      Iterator<InternalRow> rows, UnsafeProjection unsafe, GrowableBytes chunk) {
    chunk.clear();
    while (chunk.size() < CHUNK_BYTES && rows.hasNext()) {
      UnsafeRow row = unsafe.apply(rows.next());
      // A long, so that the rows stay aligned.
      chunk.writeLow(row.getSizeInBytes(), Long.BYTES);
      chunk.write(
          (byte[]) row.getBaseObject(),
          (int) row.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET,
          row.getSizeInBytes());
    }
    return Arrays.copyOf(chunk.array(), chunk.size());
  }
}
