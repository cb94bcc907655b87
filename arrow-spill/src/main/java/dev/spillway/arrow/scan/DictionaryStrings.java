package dev.spillway.arrow.scan;

import dev.spillway.arrow.bytes.DecodedValues;
import dev.spillway.arrow.column.BytesColumn;
import java.util.function.IntFunction;
import org.apache.paimon.data.columnar.heap.HeapBytesVector;

/**
 * A range of one of Paimon's string vectors that has a dictionary, measured before it is copied.
 */
final class DictionaryStrings {
  private final DecodedValues known = new DecodedValues();
  private int[] starts = new int[0];
  private int[] lengths = new int[0];
  private boolean[] nulls = new boolean[0];
  private long ranges;

  /** Decodes rows until they take {@code maxBytes} in a column, and returns where it stopped. */
  int decode(HeapBytesVector vector, int from, int to, long maxBytes) {
    if (starts.length < to) {
      starts = new int[to];
      lengths = new int[to];
      nulls = new boolean[to];
    }
    known.trim();
    known.use(ranges++);
    int[] ids = vector.getDictionaryIds().vector;
    IntFunction<byte[]> valueOfRow = row -> vector.getBytes(row).getBytes();
    long bytes = 0;
    int row = from;
    for (; row < to && bytes <= maxBytes; row++) {
      nulls[row] = vector.isNullAt(row);
      if (!nulls[row]) {
        int value = known.find(ids[row], row, valueOfRow);
        starts[row] = known.start(value);
        lengths[row] = known.length(value);
        bytes += lengths[row];
      }
    }
    return row;
  }

  /** Copies some of the rows that were decoded last. */
  void copy(int from, int to, BytesColumn target) {
    target.append(known.bytes(), starts, lengths, nulls, from, to);
  }
}
