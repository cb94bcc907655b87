package dev.spillway.arrow.merge;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.FloatOrder;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PhysicalType;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;

/**
 * Encodes some columns of a row as bytes whose unsigned order is Paimon's order of the values, with
 * nulls first in either direction. No encoding is a prefix of another, so they can be joined.
 */
public final class OrderedBytes {
  private final Field[] fields;
  private final int[] columns;
  private final boolean descending;

  private record Field(PhysicalType form, boolean nullable, List<Field> children) {
    static Field of(DataType type) {
      return new Field(
          PhysicalType.of(type),
          type.isNullable(),
          PhysicalType.childTypes(type).stream().map(Field::of).toList());
    }
  }

  public OrderedBytes(RowType type, List<String> names, boolean descending) {
    this.columns = type.getFieldIndices(names);
    this.fields =
        Arrays.stream(columns).mapToObj(i -> Field.of(type.getTypeAt(i))).toArray(Field[]::new);
    this.descending = descending;
  }

  public void write(Batch batch, int row, GrowableBytes out) {
    for (int i = 0; i < fields.length; i++) {
      int start = out.size() + (fields[i].nullable() ? 1 : 0);
      write(fields[i], batch.column(columns[i]), row, out);
      for (int at = start; descending && at < out.size(); at++) {
        out.array()[at] ^= (byte) 0xFF;
      }
    }
  }

  private static void write(Field field, Column column, int row, GrowableBytes out) {
    if (field.nullable()) {
      boolean isNull = column.isNull(row);
      out.write(isNull ? 0 : 1);
      if (isNull) {
        return;
      }
    }
    if (column instanceof FixedColumn fixed) {
      writeNumber(field.form(), fixed, row, out);
    } else if (column instanceof BytesColumn bytes) {
      writeBytes(field.form(), bytes.address(row), bytes.length(row), out);
    } else {
      writeNested(field, column, row, out);
    }
  }

  private static void writeNumber(
      PhysicalType form, FixedColumn column, int row, GrowableBytes out) {
    switch (form) {
      case LONG -> writeLong(column.longAt(row), out);
      case DOUBLE -> writeLong(FloatOrder.ofDouble(column.longAt(row)), out);
      case FLOAT -> writeInt(FloatOrder.ofFloat(column.intAt(row)), out);
      default -> writeInt(column.intAt(row), out);
    }
  }

  private static void writeBytes(PhysicalType form, long address, int length, GrowableBytes out) {
    if (form == PhysicalType.BYTES) {
      // A zero byte becomes 00 01, and 00 00 ends the value.
      int at = out.extend(2L * length + 2);
      byte[] target = out.array();
      for (int i = 0; i < length; i++) {
        byte next = MemoryUtil.getByte(address + i);
        target[at++] = next;
        if (next == 0) {
          target[at++] = 1;
        }
      }
      out.truncate(at);
      out.writeLow(0, 2);
    } else if (form == PhysicalType.INT96 && length > 0) {
      writeInt(MemoryUtil.getInt(address + Long.BYTES), out);
      writeLong(MemoryUtil.getLong(address), out);
    } else {
      for (int i = 0; i < length; i++) {
        out.write(MemoryUtil.getByte(address + i) ^ (i == 0 ? 0x80 : 0));
      }
    }
  }

  private static void writeNested(Field field, Column column, int row, GrowableBytes out) {
    if (!(column instanceof ListColumn list)) {
      for (int i = 0; i < field.children().size(); i++) {
        write(field.children().get(i), column.children().get(i), row, out);
      }
      return;
    }
    Field element = field.children().get(0);
    if (field.form() == PhysicalType.ARRAY) {
      writeElements(element, list.elements(), list.offset(row), list.offset(row + 1), out);
      return;
    }
    // Maps order by size, then by keys, then by values.
    writeInt(list.offset(row + 1) - list.offset(row), out);
    for (int i = 0; i < 2; i++) {
      writeElements(
          element.children().get(i),
          list.elements().children().get(i),
          list.offset(row),
          list.offset(row + 1),
          out);
    }
  }

  private static void writeElements(
      Field field, Column elements, int from, int to, GrowableBytes out) {
    for (int element = from; element < to; element++) {
      out.write(1);
      write(field, elements, element, out);
    }
    out.write(0);
  }

  private static void writeLong(long value, GrowableBytes out) {
    out.writeLow(Long.reverseBytes(value ^ Long.MIN_VALUE), Long.BYTES);
  }

  private static void writeInt(int value, GrowableBytes out) {
    out.writeLow(Integer.reverseBytes(value ^ Integer.MIN_VALUE), Integer.BYTES);
  }
}
