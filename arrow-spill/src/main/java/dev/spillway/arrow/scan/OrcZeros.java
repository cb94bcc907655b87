package dev.spillway.arrow.scan;

import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.data.columnar.ArrayColumnVector;
import org.apache.paimon.data.columnar.ColumnVector;
import org.apache.paimon.data.columnar.ColumnarRowIterator;
import org.apache.paimon.data.columnar.MapColumnVector;
import org.apache.paimon.data.columnar.RowColumnVector;
import org.apache.paimon.format.FormatReaderFactory;
import org.apache.paimon.format.orc.reader.OrcDoubleColumnVector;
import org.apache.paimon.reader.FileRecordIterator;
import org.apache.paimon.reader.FileRecordReader;
import org.apache.paimon.shade.org.apache.hadoop.hive.ql.exec.vector.DoubleColumnVector;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * Keeps {@code 0.0} and {@code -0.0} apart. ORC's reader decodes both, but marks a batch of them as
 * one repeated value, and Paimon then gives the first for all.
 */
public final class OrcZeros implements FileRecordReader<InternalRow> {
  private final FileRecordReader<InternalRow> reader;

  private OrcZeros(FileRecordReader<InternalRow> reader) {
    this.reader = reader;
  }

  /** Whether Paimon's own reads and compactions can change a sign in such files. */
  public static boolean areAtRisk(String format, DataType type) {
    return CoreOptions.FILE_FORMAT_ORC.equalsIgnoreCase(format) && hasFloats(type);
  }

  static FormatReaderFactory keptBy(FormatReaderFactory readers) {
    return context -> new OrcZeros(readers.createReader(context));
  }

  @Override
  public @Nullable FileRecordIterator<InternalRow> readBatch() throws IOException {
    FileRecordIterator<InternalRow> rows = reader.readBatch();
    if (rows instanceof ColumnarRowIterator vectors) {
      spellOut(vectors.batch().columns);
    }
    return rows;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }

  private static boolean hasFloats(DataType type) {
    return type.isAnyOf(DataTypeRoot.FLOAT, DataTypeRoot.DOUBLE)
        || (type.is(DataTypeFamily.CONSTRUCTED)
            && DataTypeChecks.getNestedTypes(type).stream().anyMatch(OrcZeros::hasFloats));
  }

  private static void spellOut(ColumnVector... vectors) {
    for (ColumnVector vector : vectors) {
      if (vector instanceof OrcDoubleColumnVector floats) {
        spellOutZeros(decodedBehind(floats));
      } else if (vector instanceof ArrayColumnVector arrays) {
        spellOut(arrays.getColumnVector());
      } else if (vector instanceof MapColumnVector maps) {
        spellOut(maps.getChildren());
      } else if (vector instanceof RowColumnVector structs) {
        spellOut(structs.getBatch().columns);
      }
    }
  }

  private static void spellOutZeros(DoubleColumnVector decoded) {
    double[] values = decoded.vector;
    if (decoded.isRepeating && decoded.noNulls && values[0] == 0) {
      // Where ORC converts a file's integers, it fills only the first place.
      for (int i = 1; i < values.length; i++) {
        values[i] = values[i] == 0 ? values[i] : values[0];
      }
      decoded.isRepeating = false;
    }
  }

  /** Paimon has no accessor for it. */
  private static DoubleColumnVector decodedBehind(OrcDoubleColumnVector floats) {
    try {
      Field vector = OrcDoubleColumnVector.class.getDeclaredField("vector");
      vector.setAccessible(true);
      return (DoubleColumnVector) vector.get(floats);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(
          "This Paimon's ORC reader is not the one that Spillway was built for", e);
    }
  }
}
