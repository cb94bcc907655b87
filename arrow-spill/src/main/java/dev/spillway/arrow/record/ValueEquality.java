package dev.spillway.arrow.record;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PhysicalType;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.types.RowType;

/**
 * Decides whether rows have changed, a column at a time. NaN equals NaN, the two zeros differ, and
 * the order of a map's entries does not count.
 */
public final class ValueEquality {
  private final List<PhysicalType> forms;

  /** For each column, the bytes that are equal exactly where its values are. */
  private final List<OrderedBytes> exact;

  private final GrowableBytes first = new GrowableBytes();
  private final GrowableBytes second = new GrowableBytes();

  public ValueEquality(RowType type) {
    this.forms = type.getFieldTypes().stream().map(PhysicalType::of).toList();
    this.exact =
        type.getFieldTypes().stream()
            .map(column -> OrderedBytes.ofValues(List.of(column)))
            .toList();
  }

  /** Tells for each of the first {@code count} pairs of rows whether they differ. */
  public void compare(
      List<Column> left,
      int[] leftRows,
      List<Column> right,
      int[] rightRows,
      int count,
      boolean[] differs) {
    Arrays.fill(differs, 0, count, false);
    for (int column = 0; column < forms.size(); column++) {
      Column a = left.get(column);
      Column b = right.get(column);
      switch (forms.get(column)) {
        case BOOLEAN, INT, LONG ->
            compareNumbers((FixedColumn) a, leftRows, (FixedColumn) b, rightRows, count, differs);
        case BYTES, WIDE_DECIMAL ->
            compareBytes((BytesColumn) a, leftRows, (BytesColumn) b, rightRows, count, differs);
        case FLOAT, DOUBLE, INT96, ARRAY, MAP, STRUCT -> {
          Batch one = new Batch(List.of(a));
          Batch other = new Batch(List.of(b));
          for (int i = 0; i < count; i++) {
            differs[i] =
                differs[i]
                    || !(haveTheSameBits(a, leftRows[i], b, rightRows[i])
                        || areTheSame(exact.get(column), one, leftRows[i], other, rightRows[i]));
          }
        }
      }
    }
  }

  private static void compareNumbers(
      FixedColumn a, int[] aRows, FixedColumn b, int[] bRows, int count, boolean[] differs) {
    if (!a.hasNulls() && !b.hasNulls()) {
      for (int i = 0; i < count; i++) {
        differs[i] |= a.valueAt(aRows[i]) != b.valueAt(bRows[i]);
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      boolean isNull = a.isNull(aRows[i]);
      differs[i] |=
          isNull != b.isNull(bRows[i]) || (!isNull && a.valueAt(aRows[i]) != b.valueAt(bRows[i]));
    }
  }

  private static void compareBytes(
      BytesColumn a, int[] aRows, BytesColumn b, int[] bRows, int count, boolean[] differs) {
    for (int i = 0; i < count; i++) {
      differs[i] =
          differs[i]
              || a.isNull(aRows[i]) != b.isNull(bRows[i])
              || !haveTheSameBytes(a, aRows[i], b, bRows[i]);
    }
  }

  private static boolean haveTheSameBytes(BytesColumn a, int aRow, BytesColumn b, int bRow) {
    return a.length(aRow) == b.length(bRow) && a.startsAlike(aRow, b, bRow, a.length(aRow));
  }

  /** An unchanged value nearly always has, and then needs no encoding. */
  private static boolean haveTheSameBits(Column a, int aRow, Column b, int bRow) {
    if (a.isNull(aRow) || b.isNull(bRow)) {
      return a.isNull(aRow) == b.isNull(bRow);
    } else if (a instanceof FixedColumn numbers) {
      return numbers.valueAt(aRow) == ((FixedColumn) b).valueAt(bRow);
    } else if (a instanceof BytesColumn bytes) {
      return haveTheSameBytes(bytes, aRow, (BytesColumn) b, bRow);
    } else if (a instanceof ListColumn list) {
      ListColumn other = (ListColumn) b;
      int size = list.offset(aRow + 1) - list.offset(aRow);
      boolean same = size == other.offset(bRow + 1) - other.offset(bRow);
      for (int i = 0; same && i < size; i++) {
        same =
            haveTheSameBits(
                list.elements(), list.offset(aRow) + i, other.elements(), other.offset(bRow) + i);
      }
      return same;
    }
    boolean same = true;
    for (int i = 0; same && i < a.children().size(); i++) {
      same = haveTheSameBits(a.children().get(i), aRow, b.children().get(i), bRow);
    }
    return same;
  }

  private boolean areTheSame(OrderedBytes encoding, Batch a, int aRow, Batch b, int bRow) {
    first.clear();
    second.clear();
    encoding.write(a, aRow, first);
    encoding.write(b, bRow, second);
    return Arrays.equals(first.array(), 0, first.size(), second.array(), 0, second.size());
  }
}
