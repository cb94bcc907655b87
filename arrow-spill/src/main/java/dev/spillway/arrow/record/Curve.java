package dev.spillway.arrow.record;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.FloatOrder;
import dev.spillway.arrow.column.PaimonValues;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.RowType;

/**
 * Gives a row's place on a Z or Hilbert curve, as bytes that sort in the curve's order. It serves
 * one thread.
 */
final class Curve {
  private static final long MILLIS_PER_SECOND = 1000;

  /** How a value becomes a coordinate. They have the scales that Paimon's curves give them. */
  enum Axis {
    INT,
    LONG,
    BOOLEAN,
    FLOAT,
    DOUBLE,
    SECONDS,
    DECIMAL,
    BYTES;

    /** Empty for a type whose values have no place on a line. */
    static Optional<Axis> of(DataType type) {
      return Optional.ofNullable(
          switch (type.getTypeRoot()) {
            case TINYINT, SMALLINT, INTEGER, DATE -> INT;
            case BIGINT -> LONG;
            case BOOLEAN -> BOOLEAN;
            case FLOAT -> FLOAT;
            case DOUBLE -> DOUBLE;
            case DECIMAL -> DECIMAL;
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> SECONDS;
            case CHAR, VARCHAR, BINARY, VARBINARY -> BYTES;
            case ARRAY,
                MAP,
                ROW,
                VARIANT,
                TIME_WITHOUT_TIME_ZONE,
                MULTISET,
                GEOMETRY,
                GEOGRAPHY,
                BLOB,
                VECTOR ->
                null;
          });
    }
  }

  private final int[] columns;
  private final DataType[] types;
  private final Axis[] axes;
  private final boolean hilbert;
  private final int firstByte;
  private final int bits;
  private final long[] point;

  /** How many bits of each coordinate are interleaved in one word. */
  private final int stepBits;

  /** Each number of that many bits, with room between them for those of the other coordinates. */
  private final long[] spread;

  /** Of strings and binaries, it takes the eight bytes from {@code firstByte} on. */
  Curve(RowType type, List<String> names, boolean hilbert, int firstByte) {
    this.columns = type.getFieldIndices(names);
    this.types = Arrays.stream(columns).mapToObj(type::getTypeAt).toArray(DataType[]::new);
    this.axes = Arrays.stream(types).map(it -> Axis.of(it).orElseThrow()).toArray(Axis[]::new);
    this.hilbert = hilbert;
    this.firstByte = firstByte;
    this.bits = Arrays.stream(axes).allMatch(Axis.INT::equals) ? Integer.SIZE : Long.SIZE;
    this.point = new long[axes.length];
    this.stepBits = Math.min(Byte.SIZE, Integer.highestOneBit(Long.SIZE / axes.length));
    this.spread = new long[1 << stepBits];
    for (int number = 1; number < spread.length; number++) {
      spread[number] = spread[number >> 1] << axes.length | (number & 1);
    }
  }

  void write(Batch batch, int row, GrowableBytes out) {
    long sign = 1L << (bits - 1);
    for (int i = 0; i < point.length; i++) {
      Column column = batch.column(columns[i]);
      // Unsigned, with nulls lowest. Bits above the sign are never looked at.
      point[i] = column.isNull(row) ? 0 : coordinate(column, row, i) ^ sign;
    }
    if (hilbert) {
      turnAlongHilbertCurve();
    }
    interleave(out);
  }

  private long coordinate(Column column, int row, int i) {
    return switch (axes[i]) {
      case INT, LONG -> ((FixedColumn) column).valueAt(row);
      case BOOLEAN -> ((FixedColumn) column).intAt(row) != 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
      case FLOAT ->
          FloatOrder.ofDouble(
              Double.doubleToLongBits(Float.intBitsToFloat(((FixedColumn) column).intAt(row))));
      case DOUBLE -> FloatOrder.ofDouble(((FixedColumn) column).longAt(row));
      case SECONDS ->
          Math.floorDiv(((Timestamp) valueOf(column, row, i)).getMillisecond(), MILLIS_PER_SECOND);
      case DECIMAL -> (long) ((Decimal) valueOf(column, row, i)).toBigDecimal().doubleValue();
      case BYTES -> ((BytesColumn) column).word(row, firstByte) ^ Long.MIN_VALUE;
    };
  }

  private Object valueOf(Column column, int row, int i) {
    return Objects.requireNonNull(PaimonValues.get(column, types[i], row));
  }

  /**
   * Skilling's method: reflect and swap the lower bits as each level's cell demands, then apply the
   * Gray code. Interleaving the result gives the distance along the curve.
   */
  private void turnAlongHilbertCurve() {
    for (int level = bits - 1; level > 0; level--) {
      long lower = (1L << level) - 1;
      for (int i = 0; i < point.length; i++) {
        long set = -((point[i] >>> level) & 1);
        long swapped = (point[0] ^ point[i]) & lower & ~set;
        point[0] ^= swapped | (lower & set);
        point[i] ^= swapped;
      }
    }
    for (int i = 1; i < point.length; i++) {
      point[i] ^= point[i - 1];
    }
    long flips = 0;
    for (int level = bits - 1; level > 0; level--) {
      flips ^= ((1L << level) - 1) & -((point[point.length - 1] >>> level) & 1);
    }
    for (int i = 0; i < point.length; i++) {
      point[i] ^= flips;
    }
  }

  private void interleave(GrowableBytes out) {
    int stepBytes = (stepBits * point.length + Byte.SIZE - 1) / Byte.SIZE;
    int at = out.extend((long) stepBytes * (bits / stepBits));
    for (int level = bits - stepBits; level >= 0; level -= stepBits, at += stepBytes) {
      long word = 0;
      for (long coordinate : point) {
        word = word << 1 | spread[(int) (coordinate >>> level) & (spread.length - 1)];
      }
      GrowableBytes.setLong(
          out.array(), at, Long.reverseBytes(word << (Long.SIZE - Byte.SIZE * stepBytes)));
    }
  }
}
