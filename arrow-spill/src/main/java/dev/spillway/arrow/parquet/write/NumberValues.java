package dev.spillway.arrow.parquet.write;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.bytes.LongDictionary;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.FloatOrder;
import dev.spillway.arrow.column.PhysicalType;
import org.apache.paimon.shade.org.apache.parquet.bytes.BytesInput;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.apache.paimon.shade.org.apache.parquet.column.statistics.Statistics;

/** Booleans, integers and floating-point numbers, all handled as the longs that hold their bits. */
final class NumberValues extends ValueEncoder {
  private final PhysicalType form;
  private final int width;
  private final LongDictionary dictionary;
  // For floating-point forms, as FloatOrder gives them.
  private long min = Long.MAX_VALUE;
  private long max = Long.MIN_VALUE;

  NumberValues(PhysicalType form, ColumnDescriptor column, int leaves, EncoderScratch scratch) {
    super(column, form != PhysicalType.BOOLEAN, scratch);
    this.form = form;
    this.dictionary = new LongDictionary(leaves);
    this.width =
        form == PhysicalType.BOOLEAN
            ? 1
            : form == PhysicalType.LONG || form == PhysicalType.DOUBLE ? Long.BYTES : Integer.BYTES;
  }

  @Override
  long appendPlain(Column leaf, int from, int to) {
    long[] values = scratch.longs(to - from);
    int added = load(leaf, from, to, values);
    write(values, added, plain);
    count += added;
    return (long) added * width;
  }

  @Override
  long appendIds(Column leaf, int from, int to) {
    long[] values = scratch.longs(to - from);
    int added = load(leaf, from, to, values);
    // The bounds of floating-point values are no bounds of their bits.
    boolean integers = form == PhysicalType.INT || form == PhysicalType.LONG;
    dictionary.idsOf(
        values,
        added,
        integers ? min : Long.MIN_VALUE,
        integers ? max : Long.MAX_VALUE,
        ids,
        count);
    count += added;
    return (long) added * width;
  }

  @Override
  void decodeIds() {
    long[] values = scratch.longs(count);
    long[] entries = dictionary.values();
    for (int i = 0; i < count; i++) {
      values[i] = entries[ids[i]];
    }
    write(values, count, plain);
  }

  @Override
  void writePlain(GrowableBytes out) {
    if (form != PhysicalType.BOOLEAN) {
      super.writePlain(out);
      return;
    }
    int[] bits = scratch.ints(count);
    for (int i = 0; i < count; i++) {
      bits[i] = plain.array()[i];
    }
    RunLengthHybrid.pack(bits, 0, count, 1, out);
  }

  @Override
  void addBounds(Statistics<?> statistics, boolean fromIds) {
    for (long bound : new long[] {min, max}) {
      switch (form) {
        case BOOLEAN -> statistics.updateStats(bound != 0);
        case INT -> statistics.updateStats((int) bound);
        case FLOAT -> statistics.updateStats(FloatOrder.toFloat((int) bound));
        case DOUBLE -> statistics.updateStats(FloatOrder.toDouble(bound));
        case LONG -> statistics.updateStats(bound);
        case BYTES, WIDE_DECIMAL, INT96, ARRAY, MAP, STRUCT ->
            throw new IllegalStateException(form + " is no number");
      }
    }
    min = Long.MAX_VALUE;
    max = Long.MIN_VALUE;
  }

  @Override
  int dictionarySize() {
    return dictionary.size();
  }

  @Override
  long dictionaryBytes(int entries) {
    return (long) entries * width;
  }

  @Override
  BytesInput dictionary(int entries) {
    GrowableBytes page = scratch.page;
    page.clear();
    write(dictionary.values(), entries, page);
    return BytesInput.from(page.array(), 0, page.size());
  }

  @Override
  void clearDictionary() {
    dictionary.clear();
  }

  @Override
  long retainedBytes() {
    return super.retainedBytes() + dictionary.retainedBytes();
  }

  private int load(Column leaf, int from, int to, long[] values) {
    int loaded = ((FixedColumn) leaf).copyValues(from, to, values);
    long low = min;
    long high = max;
    for (int i = 0; i < loaded; i++) {
      long value = values[i];
      if (form == PhysicalType.DOUBLE) {
        value = FloatOrder.ofDouble(value);
      } else if (form == PhysicalType.FLOAT) {
        value = FloatOrder.ofFloat((int) value);
      }
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
    min = low;
    max = high;
    return loaded;
  }

  private void write(long[] values, int length, GrowableBytes out) {
    int start = out.extend((long) length * width);
    byte[] bytes = out.array();
    // Each word overwrites the excess of the one before.
    for (int i = 0; i < length; i++) {
      GrowableBytes.setLong(bytes, start + i * width, values[i]);
    }
  }
}
