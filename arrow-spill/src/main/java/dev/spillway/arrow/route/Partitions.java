package dev.spillway.arrow.route;

import dev.spillway.arrow.bytes.BytesDictionary;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.bytes.LongDictionary;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.KeyProjection;
import dev.spillway.arrow.merge.OrderedBytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.types.RowType;

/** Numbers the partitions that a task meets. Paimon's form of one is built only the first time. */
final class Partitions {
  private final KeyProjection projection;
  private final OrderedBytes encoding;
  private final int firstColumn;
  private final boolean loneColumn;
  private final LongDictionary numbers = new LongDictionary();
  private final BytesDictionary encodings = new BytesDictionary();
  private final GrowableBytes encoded = new GrowableBytes();
  private final List<BinaryRow> partitions = new ArrayList<>();
  private int[] idsOfNumbers = new int[16];

  Partitions(RowType type, List<String> keys) {
    this.projection = new KeyProjection(type, keys);
    this.encoding = new OrderedBytes(type, keys, false);
    this.firstColumn = type.getFieldIndex(keys.get(0));
    this.loneColumn = keys.size() == 1;
  }

  BinaryRow get(int id) {
    return partitions.get(id);
  }

  void assign(Batch batch, int[] ids) {
    int rows = batch.rows();
    if (loneColumn && batch.column(firstColumn) instanceof FixedColumn column) {
      for (int row = 0; row < rows; row++) {
        ids[row] =
            column.isNull(row) ? idOf(batch, row) : idOfNumber(column.valueAt(row), batch, row);
      }
    } else {
      for (int row = 0; row < rows; row++) {
        ids[row] = idOf(batch, row);
      }
    }
  }

  private int idOfNumber(long value, Batch batch, int row) {
    int known = numbers.size();
    int number = numbers.idOf(value);
    if (number == known) {
      if (number == idsOfNumbers.length) {
        idsOfNumbers = Arrays.copyOf(idsOfNumbers, number * 2);
      }
      idsOfNumbers[number] = idOf(batch, row);
    }
    return idsOfNumbers[number];
  }

  private int idOf(Batch batch, int row) {
    encoded.clear();
    encoding.write(batch, row, encoded);
    int id = encodings.idOf(encoded.array(), 0, encoded.size());
    if (id == partitions.size()) {
      partitions.add(projection.apply(batch, row).copy());
    }
    return id;
  }
}
