package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.predicate.Between;
import org.apache.paimon.predicate.Equal;
import org.apache.paimon.predicate.GreaterOrEqual;
import org.apache.paimon.predicate.GreaterThan;
import org.apache.paimon.predicate.In;
import org.apache.paimon.predicate.IsNaN;
import org.apache.paimon.predicate.IsNotNull;
import org.apache.paimon.predicate.IsNull;
import org.apache.paimon.predicate.LeafFunction;
import org.apache.paimon.predicate.LeafPredicate;
import org.apache.paimon.predicate.LessOrEqual;
import org.apache.paimon.predicate.LessThan;
import org.apache.paimon.predicate.NotEqual;
import org.apache.paimon.predicate.NotIn;
import org.apache.paimon.predicate.StartsWith;
import org.apache.paimon.shade.guava30.com.google.common.collect.Range;
import org.apache.paimon.shade.guava30.com.google.common.collect.RangeSet;
import org.apache.paimon.shade.guava30.com.google.common.collect.TreeRangeSet;
import org.apache.paimon.shade.org.apache.parquet.io.api.Binary;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * What some comparisons let pass of one column, as ranges of its stored values. Each range has its
 * lower bound and lacks its upper one.
 */
record Ranges(DataType type, RangeSet<Ranges.Point> set, boolean nullPasses) {
  /** A stored value: a number, or else a byte string. */
  static final class Point implements Comparable<Point> {
    private final BigInteger number;
    private final byte[] bytes;

    private Point(BigInteger number, byte[] bytes) {
      this.number = number;
      this.bytes = bytes;
    }

    static Point of(BigInteger number) {
      return new Point(number, new byte[0]);
    }

    static Point of(long number) {
      return of(BigInteger.valueOf(number));
    }

    static Point of(byte[] bytes) {
      return new Point(BigInteger.ZERO, bytes);
    }

    @Override
    public int compareTo(Point other) {
      int order = number.compareTo(other.number);
      return order != 0 ? order : Arrays.compareUnsigned(bytes, other.bytes);
    }
  }

  /** Null if the predicate is of another kind, or a literal is no value of the column. */
  static @Nullable Ranges of(LeafPredicate leaf, DataType type) {
    LeafFunction function = leaf.function();
    RangeSet<Point> set = TreeRangeSet.create();
    if (function instanceof IsNull) {
      // Spark shows a sum that outgrew its precision as a null.
      return type instanceof DecimalType ? null : new Ranges(type, set, true);
    } else if (function instanceof IsNotNull) {
      return new Ranges(type, set.complement(), false);
    }
    List<Point> points = new ArrayList<>();
    for (Object literal :
        function instanceof IsNaN ? List.<Object>of(Double.NaN) : leaf.literals()) {
      Point point = pointOf(literal, type);
      if (point == null) {
        return null;
      }
      points.add(point);
    }
    boolean negated = function instanceof NotEqual || function instanceof NotIn;
    if (negated
        || function instanceof Equal
        || function instanceof In
        || function instanceof IsNaN) {
      points.forEach(point -> set.add(Range.closedOpen(point, after(point, type))));
      return new Ranges(type, negated ? set.complement() : set, false);
    }
    Range<Point> range = points.isEmpty() ? null : rangeOf(function, points, type);
    return range == null ? null : new Ranges(type, TreeRangeSet.create(List.of(range)), false);
  }

  Ranges and(Ranges other) {
    RangeSet<Point> both = TreeRangeSet.create(set);
    both.removeAll(other.set.complement());
    return new Ranges(type, both, nullPasses && other.nullPasses);
  }

  Ranges or(Ranges other) {
    RangeSet<Point> either = TreeRangeSet.create(set);
    either.addAll(other.set);
    return new Ranges(type, either, nullPasses || other.nullPasses);
  }

  ValueSet values() {
    boolean firstPasses = !set.isEmpty() && !set.span().hasLowerBound();
    List<Point> flips = new ArrayList<>();
    for (Range<Point> range : set.asRanges()) {
      if (range.hasLowerBound()) {
        flips.add(range.lowerEndpoint());
      }
      if (range.hasUpperBound()) {
        flips.add(range.upperEndpoint());
      }
    }
    PhysicalType form = PhysicalType.of(type);
    // Nothing comes after the largest long.
    flips.removeIf(flip -> form != PhysicalType.WIDE_DECIMAL && flip.number.bitLength() > 63);
    if (flips.isEmpty()) {
      return new ValueSet.Constant(firstPasses);
    } else if (form == PhysicalType.BYTES || form == PhysicalType.WIDE_DECIMAL) {
      boolean signed = form == PhysicalType.WIDE_DECIMAL;
      byte[][] strings =
          flips.stream()
              .map(flip -> signed ? stored(flip.number) : flip.bytes)
              .toArray(byte[][]::new);
      return new ValueSet.Strings(firstPasses, strings, signed);
    }
    return new ValueSet.Numbers(
        firstPasses,
        flips.stream().mapToLong(flip -> flip.number.longValueExact()).toArray(),
        form == PhysicalType.FLOAT || form == PhysicalType.DOUBLE);
  }

  /** The values as Parquet's Bloom filters hash them, or none unless all ranges are single ones. */
  List<Object> singleValues() {
    List<Object> values = new ArrayList<>();
    for (Range<Point> range : set.asRanges()) {
      if (!range.hasLowerBound()
          || !range.hasUpperBound()
          || range.upperEndpoint().compareTo(after(range.lowerEndpoint(), type)) != 0) {
        return List.of();
      }
      Point point = range.lowerEndpoint();
      switch (PhysicalType.of(type)) {
        case INT -> values.add(point.number.intValue());
        case LONG -> values.add(point.number.longValue());
        case BYTES -> values.add(Binary.fromConstantByteArray(point.bytes));
        case WIDE_DECIMAL -> values.add(Binary.fromConstantByteArray(stored(point.number)));
        // Equal floating-point values can differ in their bits.
        case BOOLEAN, FLOAT, DOUBLE, INT96, ARRAY, MAP, STRUCT -> {}
      }
    }
    return values;
  }

  private byte[] stored(BigInteger unscaled) {
    byte[] shortest = unscaled.toByteArray();
    byte[] full = new byte[PaimonValues.wideDecimalLength(type)];
    Arrays.fill(full, (byte) (shortest[0] >> 7));
    System.arraycopy(shortest, 0, full, full.length - shortest.length, shortest.length);
    return full;
  }

  private static @Nullable Range<Point> rangeOf(
      LeafFunction function, List<Point> points, DataType type) {
    Point point = points.get(0);
    if (function instanceof LessThan) {
      return Range.lessThan(point);
    } else if (function instanceof LessOrEqual) {
      return Range.lessThan(after(point, type));
    } else if (function instanceof GreaterThan) {
      return Range.atLeast(after(point, type));
    } else if (function instanceof GreaterOrEqual) {
      return Range.atLeast(point);
    } else if (function instanceof Between && point.compareTo(points.get(1)) <= 0) {
      return Range.closedOpen(point, after(points.get(1), type));
    } else if (function instanceof StartsWith
        && point.bytes.length > 0
        && point.bytes[point.bytes.length - 1] != -1) {
      byte[] end = point.bytes.clone();
      end[end.length - 1]++;
      return Range.closedOpen(point, Point.of(end));
    }
    return null;
  }

  private static Point after(Point point, DataType type) {
    return PhysicalType.of(type) == PhysicalType.BYTES
        ? Point.of(Arrays.copyOf(point.bytes, point.bytes.length + 1))
        : Point.of(point.number.add(BigInteger.ONE));
  }

  private static @Nullable Point pointOf(@Nullable Object literal, DataType type) {
    return switch (PhysicalType.of(type)) {
      case BOOLEAN -> literal instanceof Boolean flag ? Point.of(flag ? 1 : 0) : null;
      case FLOAT, DOUBLE ->
          literal instanceof Float || literal instanceof Double
              ? Point.of(ValueSet.Numbers.orderOf(((Number) literal).doubleValue()))
              : null;
      case BYTES ->
          literal instanceof BinaryString text
              ? Point.of(text.toBytes())
              : literal instanceof byte[] bytes ? Point.of(bytes) : null;
      case INT, LONG, WIDE_DECIMAL -> wholePointOf(literal, type);
      case INT96, ARRAY, MAP, STRUCT -> null;
    };
  }

  private static @Nullable Point wholePointOf(@Nullable Object literal, DataType type) {
    if (type instanceof DecimalType column) {
      if (!(literal instanceof Decimal decimal)) {
        return null;
      }
      BigDecimal unscaled = decimal.toBigDecimal().movePointRight(column.getScale());
      return unscaled.stripTrailingZeros().scale() <= 0
              && unscaled.abs().compareTo(BigDecimal.TEN.pow(column.getPrecision())) < 0
          ? Point.of(unscaled.toBigIntegerExact())
          : null;
    } else if (literal instanceof Timestamp time) {
      if (PhysicalType.precision(type) <= 3) {
        return time.getNanoOfMillisecond() == 0 ? Point.of(time.getMillisecond()) : null;
      }
      return time.getNanoOfMillisecond() % 1000 == 0 ? Point.of(time.toMicros()) : null;
    }
    return literal instanceof Number number
            && !(number instanceof Float || number instanceof Double)
        ? Point.of(number.longValue())
        : null;
  }
}
