package dev.spillway.arrow.route;

import dev.spillway.arrow.bytes.BytesDictionary;
import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.bytes.LongDictionary;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.KeyProjection;
import dev.spillway.arrow.record.OrderedBytes;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.types.RowType;

/**
 * Finds each row's partition among the {@link Slots}. Paimon's form of one is built only the first
 * time.
 */
public final class Partitions {
  private final KeyProjection projection;
  private final OrderedBytes encoding;
  private final int firstColumn;
  private final boolean loneColumn;
  private final LongDictionary numbers = new LongDictionary();
  private final BytesDictionary encodings = new BytesDictionary();
  private final GrowableBytes encoded = new GrowableBytes();
  private final Slots slots;
  private int[] idsOfNumbers = new int[16];
  private int[] idsOfEncodings = new int[16];

  public Partitions(RowType type, List<String> keys, Slots slots) {
    this.slots = slots;
    this.projection = new KeyProjection(type, keys);
    this.encoding = new OrderedBytes(type, keys, false);
    this.firstColumn = type.getFieldIndex(keys.get(0));
    this.loneColumn = keys.size() == 1;
  }

  public void assign(Batch batch, int[] ids) {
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
    int known = encodings.size();
    int id = encodings.idOf(encoded.array(), 0, encoded.size());
    if (id == known) {
      if (id == idsOfEncodings.length) {
        idsOfEncodings = Arrays.copyOf(idsOfEncodings, id * 2);
      }
      idsOfEncodings[id] = slots.partitionId(projection.apply(batch, row).copy());
    }
    return idsOfEncodings[id];
  }
}
