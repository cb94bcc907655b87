package dev.spillway.spark.write.plan;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StringType;

/**
 * Gives a row's place on a Z or Hilbert curve, as longs that sort in the curve's order. Two
 * integers need one long, which Spark sorts by radix. Generated code calls it, each task on its own
 * copy.
 */
public final class Curve implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final long MICROS_PER_SECOND = 1_000_000;

  /** How a value becomes a coordinate. They have the scales that Paimon's curves give them. */
  enum Axis {
    BYTE,
    SHORT,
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
      if (type instanceof DecimalType) {
        return Optional.of(DECIMAL);
      }
      return Optional.ofNullable(
          switch (type instanceof StringType ? "binary" : type.typeName()) {
            case "byte" -> BYTE;
            case "short" -> SHORT;
            case "integer", "date" -> INT;
            case "long" -> LONG;
            case "boolean" -> BOOLEAN;
            case "float" -> FLOAT;
            case "double" -> DOUBLE;
            case "timestamp", "timestamp_ntz" -> SECONDS;
            case "binary" -> BYTES;
            default -> null;
          });
    }

    private boolean fitsInt() {
      return this == BYTE || this == SHORT || this == INT;
    }
  }

  private final DataType[] types;
  private final Axis[] axes;
  private final boolean hilbert;
  private final int firstByte;
  private final int bits;
  private final long[] point;

  /** Of strings and binaries, it takes the eight bytes from {@code firstByte} on. */
  Curve(List<DataType> types, boolean hilbert, int firstByte) {
    this.types = types.toArray(DataType[]::new);
    this.axes = types.stream().map(type -> Axis.of(type).orElseThrow()).toArray(Axis[]::new);
    this.hilbert = hilbert;
    this.firstByte = firstByte;
    this.bits = List.of(axes).stream().allMatch(Axis::fitsInt) ? Integer.SIZE : Long.SIZE;
    this.point = new long[axes.length];
  }

  int words() {
    return (bits * axes.length + Long.SIZE - 1) / Long.SIZE;
  }

  public ArrayData place(InternalRow values) {
    long sign = 1L << (bits - 1);
    for (int i = 0; i < point.length; i++) {
      // Unsigned, with nulls lowest. Bits above the sign are never looked at.
      point[i] = values.isNullAt(i) ? 0 : coordinate(values, i) ^ sign;
    }
    if (hilbert) {
      turnAlongHilbertCurve();
    }
    return UnsafeArrayData.fromPrimitiveArray(interleaved());
  }

  @Override
  public String toString() {
    return hilbert ? "hilbert" : "zorder";
  }

  private long coordinate(InternalRow values, int i) {
    return switch (axes[i]) {
      case BYTE -> values.getByte(i);
      case SHORT -> values.getShort(i);
      case INT -> values.getInt(i);
      case LONG -> values.getLong(i);
      case BOOLEAN -> values.getBoolean(i) ? Long.MAX_VALUE : Long.MIN_VALUE;
      case FLOAT -> ordered(values.getFloat(i));
      case DOUBLE -> ordered(values.getDouble(i));
      case SECONDS -> Math.floorDiv(values.getLong(i), MICROS_PER_SECOND);
      case DECIMAL -> {
        var type = (DecimalType) types[i];
        yield (long) values.getDecimal(i, type.precision(), type.scale()).toDouble();
      }
      case BYTES ->
          ordered(
              types[i] instanceof StringType
                  ? values.getUTF8String(i).getBytes()
                  : values.getBinary(i));
    };
  }

  private static long ordered(double value) {
    long raw = Double.doubleToLongBits(value);
    return raw < 0 ? raw ^ Long.MAX_VALUE : raw;
  }

  private long ordered(byte[] value) {
    long word = 0;
    for (int i = firstByte; i < firstByte + Long.BYTES; i++) {
      word = (word << Byte.SIZE) | (i < value.length ? value[i] & 0xFF : 0);
    }
    return word ^ Long.MIN_VALUE;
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

  /** The first bit of each word is flipped, since Spark compares signed numbers. */
  private long[] interleaved() {
    long[] words = new long[words()];
    long word = 0;
    int filled = 0;
    for (int level = bits - 1; level >= 0; level--) {
      for (long coordinate : point) {
        word = (word << 1) | ((coordinate >>> level) & 1);
        if (++filled % Long.SIZE == 0) {
          words[filled / Long.SIZE - 1] = word ^ Long.MIN_VALUE;
          word = 0;
        }
      }
    }
    if (filled % Long.SIZE != 0) {
      words[words.length - 1] = word;
    }
    return words;
  }
}
