package dev.spillway.arrow;

import dev.spillway.arrow.column.PhysicalType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowType;

/** Seeded types and values, rich in the edge cases of each type. */
public final class RandomData {
  public static final List<DataType> PRIMITIVES =
      List.of(
          DataTypes.BOOLEAN(),
          DataTypes.TINYINT(),
          DataTypes.SMALLINT(),
          DataTypes.INT(),
          DataTypes.BIGINT(),
          DataTypes.FLOAT(),
          DataTypes.DOUBLE(),
          DataTypes.DECIMAL(9, 2),
          DataTypes.DECIMAL(18, 4),
          DataTypes.DECIMAL(19, 0),
          DataTypes.DECIMAL(38, 2),
          DataTypes.STRING(),
          DataTypes.CHAR(200),
          DataTypes.BYTES(),
          DataTypes.DATE(),
          DataTypes.TIMESTAMP(3),
          DataTypes.TIMESTAMP(6),
          DataTypes.TIMESTAMP(9),
          DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(3),
          DataTypes.TIMESTAMP_WITH_LOCAL_TIME_ZONE(6));

  private static final long[] LONGS = {
    0, -1, 1, Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE
  };
  private static final double[] DOUBLES = {
    0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, -1.5
  };
  private static final String[] PIECES = {
    "", "a", "b", "\0", "é", "中", "😀", "a-long-shared-prefix-"
  };

  private final Random random;
  private int nextFieldId = 1000;

  public RandomData(long seed) {
    this.random = new Random(seed * 0x9E3779B97F4A7C15L);
  }

  public int below(int bound) {
    return random.nextInt(bound);
  }

  public <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  public DataType type(int depth) {
    DataType type =
        switch (depth == 0 ? 0 : below(6)) {
          case 3 -> DataTypes.ARRAY(type(depth - 1));
          case 4 ->
              DataTypes.MAP(pick(List.of(DataTypes.INT(), DataTypes.STRING())), type(depth - 1));
          case 5 ->
              new RowType(
                  IntStream.rangeClosed(0, below(3))
                      .mapToObj(i -> new DataField(nextFieldId++, "f" + i, type(depth - 1)))
                      .toList());
          default -> pick(PRIMITIVES);
        };
    return type.copy(below(5) > 0);
  }

  /** Each column gets its own number of distinct values and its own share of nulls. */
  public List<GenericRow> rows(RowType type, int count) {
    List<GenericRow> rows =
        Stream.generate(() -> new GenericRow(type.getFieldCount())).limit(count).toList();
    for (int i = 0; i < type.getFieldCount(); i++) {
      DataType column = type.getTypeAt(i);
      int distinct = pick(List.of(1, 3, 300, Integer.MAX_VALUE));
      int leadingNulls = column.isNullable() ? pick(List.of(0, 0, 0, count / 2, count)) : 0;
      boolean someNulls = random.nextBoolean();
      List<Object> seen = new ArrayList<>();
      for (int row = leadingNulls; row < count; row++) {
        if (seen.size() < distinct) {
          seen.add(value(someNulls ? column : column.notNull()));
        }
        rows.get(row).setField(i, seen.size() < distinct ? seen.get(seen.size() - 1) : pick(seen));
      }
    }
    return rows;
  }

  public Object value(DataType type) {
    if (type.isNullable() && below(6) == 0) {
      return null;
    }
    long number = below(4) == 0 ? LONGS[below(LONGS.length)] : random.nextLong() >> below(64);
    double real = below(3) == 0 ? DOUBLES[below(DOUBLES.length)] : random.nextGaussian();
    return switch (type.getTypeRoot()) {
      case BOOLEAN -> random.nextBoolean();
      case TINYINT -> (byte) number;
      case SMALLINT -> (short) number;
      case INTEGER -> (int) number;
      case DATE -> (int) (number % 700_000);
      case BIGINT -> number;
      case FLOAT -> (float) real;
      case DOUBLE -> real;
      case DECIMAL -> decimal(PhysicalType.precision(type), DataTypeChecks.getScale(type));
      case CHAR, VARCHAR -> BinaryString.fromString(text());
      case VARBINARY -> text().getBytes(StandardCharsets.UTF_16BE);
      case ARRAY ->
          new GenericArray(
              Stream.generate(() -> value(PhysicalType.childTypes(type).get(0)))
                  .limit(below(4))
                  .toArray());
      case VARIANT ->
          GenericVariant.fromJson(
              pick(
                  List.of(
                      "null", "[1.5, {}]", "\"é\"", "{\"k%d\": %d}".formatted(below(9), number))));
      case MAP -> map((MapType) type);
      case ROW -> GenericRow.of(PhysicalType.childTypes(type).stream().map(this::value).toArray());
      default -> {
        int unit = (int) Math.pow(10, 9 - PhysicalType.precision(type));
        yield Timestamp.fromEpochMillis(
            number % 9_000_000_000_000L, below(1_000_000) / unit * unit);
      }
    };
  }

  private Decimal decimal(int precision, int scale) {
    BigInteger unscaled = new BigInteger(1 + below(128), random).mod(BigInteger.TEN.pow(precision));
    return Decimal.fromBigDecimal(
        new BigDecimal(random.nextBoolean() ? unscaled : unscaled.negate(), scale),
        precision,
        scale);
  }

  private String text() {
    return Stream.generate(() -> PIECES[below(PIECES.length)])
        .limit(below(8))
        .collect(Collectors.joining());
  }

  private GenericMap map(MapType type) {
    Map<Object, Object> entries = new LinkedHashMap<>();
    for (int i = below(4); i > 0; i--) {
      entries.put(value(type.getKeyType().notNull()), value(type.getValueType()));
    }
    return new GenericMap(entries);
  }
}
