package dev.spillway.arrow.record;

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
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;

/**
 * Encodes some columns of a row as bytes whose unsigned order is Paimon's order of the values, with
 * nulls first in either direction. No encoding is a prefix of another, so they can be joined.
 */
public final class OrderedBytes {
  private static final long NANOS_PER_DAY = TimeUnit.DAYS.toNanos(1);

  private final Part[] parts;

  private record Part(int column, Field field, boolean descending) {}

  private record Field(
      PhysicalType form, boolean nullable, boolean sortsEntries, List<Field> children) {
    static Field of(DataType type) {
      return of(type, false);
    }

    /** A tombstone or a merge function can leave a null in any field. */
    static Field of(DataType type, boolean asValue) {
      return new Field(
          PhysicalType.of(type),
          asValue || type.isNullable(),
          asValue,
          PhysicalType.childTypes(type).stream().map(child -> of(child, asValue)).toList());
    }
  }

  public OrderedBytes(RowType type, List<String> names, boolean descending) {
    this(
        Arrays.stream(type.getFieldIndices(names))
            .mapToObj(i -> new Part(i, Field.of(type.getTypeAt(i)), descending))
            .toArray(Part[]::new));
  }

  /** Of no column so far. */
  public OrderedBytes() {
    this(new Part[0]);
  }

  private OrderedBytes(Part[] parts) {
    this.parts = parts;
  }

  /** Of the first columns, and equal exactly where {@link ValueEquality} finds no difference. */
  public static OrderedBytes ofValues(List<DataType> types) {
    return new OrderedBytes(
        IntStream.range(0, types.size())
            .mapToObj(i -> new Part(i, Field.of(types.get(i), true), false))
            .toArray(Part[]::new));
  }

  public OrderedBytes then(int column, DataType type, boolean descending) {
    Part[] more = Arrays.copyOf(parts, parts.length + 1);
    more[parts.length] = new Part(column, Field.of(type), descending);
    return new OrderedBytes(more);
  }

  public void write(Batch batch, int row, GrowableBytes out) {
    for (Part part : parts) {
      int start = out.size() + (part.field().nullable() ? 1 : 0);
      write(part.field(), batch.column(part.column()), row, out);
      for (int at = start; part.descending() && at < out.size(); at++) {
        out.array()[at] ^= (byte) 0xFF;
      }
    }
  }

  /** The length of every row's encoding if the batch has only numbers here, and no null; or -1. */
  int fixedLength(Batch batch) {
    int length = 0;
    for (Part part : parts) {
      if (!(batch.column(part.column()) instanceof FixedColumn numbers) || numbers.hasNulls()) {
        return -1;
      }
      length += numbers.width() + (part.field().nullable() ? 1 : 0);
    }
    return length;
  }

  /** Encodes rows of a {@link #fixedLength} a column at a time, {@code stride} bytes apart. */
  void writeFixed(Batch batch, int from, int to, byte[] out, int start, int stride) {
    int first = start;
    for (Part part : parts) {
      FixedColumn numbers = (FixedColumn) batch.column(part.column());
      if (part.field().nullable()) {
        for (int i = 0; i < to - from; i++) {
          out[first + i * stride] = 1;
        }
        first++;
      }
      PhysicalType form = part.field().form();
      int flip = part.descending() ? -1 : 0;
      if (numbers.width() == Long.BYTES) {
        for (int row = from, at = first; row < to; row++, at += stride) {
          GrowableBytes.setLong(out, at, encodeLong(form, numbers.longAt(row)) ^ flip);
        }
      } else {
        for (int row = from, at = first; row < to; row++, at += stride) {
          GrowableBytes.setInt(out, at, encodeInt(form, numbers.intAt(row)) ^ flip);
        }
      }
      first += numbers.width();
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
      writeBytes(field.form(), bytes, row, out);
    } else {
      writeNested(field, column, row, out);
    }
  }

  private static void writeNumber(
      PhysicalType form, FixedColumn column, int row, GrowableBytes out) {
    if (column.width() == Long.BYTES) {
      out.writeLow(encodeLong(form, column.longAt(row)), Long.BYTES);
    } else {
      out.writeLow(encodeInt(form, column.intAt(row)), Integer.BYTES);
    }
  }

  private static void writeBytes(
      PhysicalType form, BytesColumn column, int row, GrowableBytes out) {
    int start = out.size();
    column.copyTo(row, out);
    byte[] bytes = out.array();
    if (form == PhysicalType.BYTES) {
      terminate(out, start);
    } else if (out.size() > start && form == PhysicalType.INT96) {
      // Before 1970, some writers count back from the next day and others on from its own.
      long stored = GrowableBytes.longAt(bytes, start);
      long nanos = Math.floorMod(stored, NANOS_PER_DAY);
      int day =
          GrowableBytes.intAt(bytes, start + Long.BYTES)
              + (int) Math.floorDiv(stored, NANOS_PER_DAY);
      GrowableBytes.setInt(bytes, start, encodeInt(PhysicalType.INT, day));
      GrowableBytes.setLong(bytes, start + Integer.BYTES, encodeLong(PhysicalType.LONG, nanos));
    } else if (out.size() > start) {
      bytes[start] ^= (byte) 0x80;
    }
  }

  /** A zero byte of the last value becomes 00 01, and 00 00 ends it. */
  private static void terminate(GrowableBytes out, int start) {
    int end = out.size();
    int zeros = 0;
    byte[] bytes = out.array();
    for (int at = start; at < end; at++) {
      zeros += bytes[at] == 0 ? 1 : 0;
    }
    out.extend(zeros);
    bytes = out.array();
    for (int at = end - 1; zeros > 0; at--) {
      if (bytes[at] == 0) {
        bytes[at + zeros--] = 1;
      }
      bytes[at + zeros] = bytes[at];
    }
    out.writeLow(0, 2);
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
    out.writeLow(
        encodeInt(PhysicalType.INT, list.offset(row + 1) - list.offset(row)), Integer.BYTES);
    if (field.sortsEntries()) {
      writeByKey(element, list.elements(), list.offset(row), list.offset(row + 1), out);
      return;
    }
    for (int i = 0; i < 2; i++) {
      writeElements(
          element.children().get(i),
          list.elements().children().get(i),
          list.offset(row),
          list.offset(row + 1),
          out);
    }
  }

  /** Nothing stops a writer from repeating a key, and those entries keep their order. */
  private static void writeByKey(Field entry, Column entries, int from, int to, GrowableBytes out) {
    int start = out.size();
    byte[][] keys = new byte[to - from][];
    for (int i = 0; i < keys.length; i++) {
      write(entry.children().get(0), entries.children().get(0), from + i, out);
      keys[i] = Arrays.copyOfRange(out.array(), start, out.size());
      out.truncate(start);
    }
    IntStream.range(0, keys.length)
        .boxed()
        .sorted((left, right) -> Arrays.compare(keys[left], keys[right]))
        .forEachOrdered(i -> write(entry, entries, from + i, out));
  }

  private static void writeElements(
      Field field, Column elements, int from, int to, GrowableBytes out) {
    for (int element = from; element < to; element++) {
      out.write(1);
      write(field, elements, element, out);
    }
    out.write(0);
  }

  /** Big-endian once it is stored, with the sign bit flipped. */
  private static long encodeLong(PhysicalType form, long bits) {
    long value = form == PhysicalType.DOUBLE ? FloatOrder.ofDouble(bits) : bits;
    return Long.reverseBytes(value ^ Long.MIN_VALUE);
  }

  private static int encodeInt(PhysicalType form, int bits) {
    int value = form == PhysicalType.FLOAT ? FloatOrder.ofFloat(bits) : bits;
    return Integer.reverseBytes(value ^ Integer.MIN_VALUE);
  }
}
