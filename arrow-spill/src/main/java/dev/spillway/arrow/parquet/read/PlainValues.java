package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.parquet.format.ByteCursor;
import dev.spillway.arrow.parquet.format.Damage;
import org.apache.paimon.shade.org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/**
 * Values that can be picked by number, where they lie: a dictionary, or a stretch of a page. Other
 * encodings are first turned into this one.
 */
final class PlainValues {
  private static final int MOST_AS_WORDS = 1 << 16;

  /** Of each value, or 0 if they differ. */
  final int width;

  final boolean areNumbers;
  byte[] bytes = new byte[Long.BYTES];
  int count;

  /** Where the first number starts. */
  int base;

  /** Of each byte string. Never empty, so that a null can stand for the first. */
  int[] starts = new int[1];

  int[] lengths = new int[1];
  int longest;

  private long @Nullable [] asWords;

  PlainValues(PrimitiveType type) {
    this.width =
        switch (type.getPrimitiveTypeName()) {
          case BOOLEAN, INT32, FLOAT -> Integer.BYTES;
          case INT64, DOUBLE -> Long.BYTES;
          case INT96 -> 12;
          case FIXED_LEN_BYTE_ARRAY -> type.getTypeLength();
          case BINARY -> 0;
        };
    this.areNumbers = type.getPrimitiveTypeName().javaType.isPrimitive();
  }

  /** Takes the next PLAIN values. */
  void parse(ByteCursor input, int values) {
    Damage.unless(
        values >= 0 && (long) values * (width == 0 ? Integer.BYTES : width) <= input.left(),
        "a page ends before its values do");
    expect(input.array(), values);
    if (width == 0) {
      parseStrings(input);
      return;
    }
    base = input.take((long) values * width);
    for (int i = 0; i < values && !areNumbers; i++) {
      set(i, base + i * width, width);
    }
  }

  /** Prepares for byte strings that the caller will {@link #set}. */
  void expect(byte[] array, int values) {
    bytes = array;
    asWords = null;
    count = values;
    longest = width;
    if (!areNumbers && starts.length < values) {
      starts = new int[values];
      lengths = new int[values];
    }
  }

  void set(int index, int start, int length) {
    Damage.unless(width == 0 || length == width, "a value is not of its column's length");
    starts[index] = start;
    lengths[index] = length;
    longest = Math.max(longest, length);
  }

  /** Makes short strings quicker to pick, which pays for a dictionary. */
  void prepareForReuse() {
    if (areNumbers || longest >= 2 * Long.BYTES || count > MOST_AS_WORDS) {
      return;
    }
    long[] words = new long[2 * count + 2];
    for (int i = 0; i < count; i++) {
      int rest = lengths[i] - Long.BYTES;
      long second = rest > 0 ? GrowableBytes.firstWord(bytes, starts[i] + Long.BYTES, rest) : 0;
      words[2 * i + 2] = GrowableBytes.longAt(bytes, starts[i]);
      words[2 * i + 3] = second | (long) lengths[i] << 56;
    }
    asWords = words;
  }

  /** A number, sign-extended. */
  long number(int index) {
    return width == Long.BYTES
        ? GrowableBytes.longAt(bytes, base + Long.BYTES * index)
        : GrowableBytes.intAt(bytes, base + Integer.BYTES * index);
  }

  /** Appends the values that the picks name, and a null for each negative one. */
  void appendPicked(Column target, int[] picks, int from, int to, boolean anyNull) {
    if (target instanceof FixedColumn wider && wider.width() > width) {
      wider.appendWidened(bytes, base, picks, from, to);
    } else if (target instanceof FixedColumn numbers && anyNull) {
      numbers.appendPicked(bytes, base, picks, from, to);
    } else if (target instanceof FixedColumn numbers) {
      numbers.appendAllPicked(bytes, base, picks, from, to);
    } else if (asWords != null) {
      ((BytesColumn) target).appendShortPicked(asWords, picks, from, to);
    } else {
      ((BytesColumn) target).appendPicked(bytes, starts, lengths, picks, from, to);
    }
    if (anyNull) {
      target.markNegativeAsNull(picks, from, to);
    }
  }

  long retainedBytes() {
    return 8L * starts.length + (asWords == null ? 0 : 8L * asWords.length);
  }

  private void parseStrings(ByteCursor input) {
    int at = input.position();
    int end = at + input.left();
    int most = 0;
    for (int i = 0; i < count; i++) {
      int length = GrowableBytes.intAt(bytes, at);
      at += Integer.BYTES;
      Damage.unless(length >= 0 && length <= end - at, "a page ends before its values do");
      starts[i] = at;
      lengths[i] = length;
      most = Math.max(most, length);
      at += length;
    }
    longest = most;
    input.take(at - input.position());
  }
}
