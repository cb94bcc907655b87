package dev.spillway.changelog.model;

import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.Decimal;
import org.apache.paimon.data.GenericArray;
import org.apache.paimon.data.GenericMap;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.schema.Schema;
import org.apache.paimon.types.ArrayType;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypes;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.MapType;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;

/**
 * Rows for a table whose first columns are a partition and a key. Values are few, so that rows
 * often repeat, and many of them are awkward.
 */
final class RandomRows {
  static final int KEYS = 24;

  private static final List<Double> DOUBLES = List.of(Double.NaN, 0.0, -0.0, 1.5);
  private static final List<String> KEY_NAMES = List.of("k", "a key", "k.1", "ключ");
  private static final List<DataType> KEY_TYPES =
      List.of(DataTypes.INT(), DataTypes.STRING(), DataTypes.STRING(), DataTypes.DOUBLE());

  /**
   * Whether there are odd names, bytes that are not UTF-8, and -0.0. Such a table stays in Parquet:
   * Avro cannot store the first two, and ORC's reader takes the two zeros for a repeated value.
   */
  final boolean awkward;

  final String keyName;
  private final DataType keyType;
  private final boolean sequenced;
  private final Random random;
  private long rowsMade;

  /**
   * {@code sequenced} tells whether the column {@code ts} must have a value of its own each time.
   */
  RandomRows(Random random, boolean sequenced, boolean awkward) {
    this.awkward = awkward;
    this.random = random;
    this.sequenced = sequenced;
    this.keyName = awkward ? pick(KEY_NAMES) : "k";
    this.keyType = pick(KEY_TYPES);
  }

  /** The first columns of a table. The other order gives their ids to other columns. */
  Schema.Builder columns(boolean otherOrder) {
    Schema.Builder schema =
        Schema.newBuilder().column("p", DataTypes.INT()).column(keyName, keyType);
    for (String name : otherOrder ? List.of("s", "v") : List.of("v", "s")) {
      schema.column(name, name.equals("v") ? DataTypes.BIGINT() : DataTypes.STRING());
    }
    RowType struct =
        RowType.builder().field("a", DataTypes.INT()).field("b", DataTypes.DOUBLE()).build();
    return schema
        .column("ts", DataTypes.BIGINT())
        .column(awkward ? "n 1" : "n", struct)
        .column("l", DataTypes.ARRAY(struct))
        .column("m", DataTypes.MAP(DataTypes.INT(), struct))
        .partitionKeys("p");
  }

  /** Up to a dozen rows in a random range of keys. */
  List<GenericRow> rows(RowType type, int partitions, boolean withDeletes) {
    List<GenericRow> rows = new ArrayList<>();
    int low = random.nextInt(KEYS / 2);
    int width = 1 + random.nextInt(KEYS - low);
    for (int i = 1 + random.nextInt(12); i > 0; i--) {
      GenericRow row = row(type, random.nextInt(partitions), low + random.nextInt(width));
      row.setRowKind(withDeletes && random.nextInt(4) == 0 ? RowKind.DELETE : RowKind.INSERT);
      rows.add(row);
    }
    return rows;
  }

  GenericRow row(RowType type, int partition, int key) {
    GenericRow row = new GenericRow(type.getFieldCount());
    row.setField(0, partition);
    row.setField(1, key(key));
    // Most columns are null in most rows, or no two rows would ever be the same.
    boolean sparse = random.nextBoolean();
    for (int i = 2; i < type.getFieldCount(); i++) {
      DataField column = type.getFields().get(i);
      if (column.name().equals("ts")) {
        long time = sequenced ? random.nextInt(1000) * 10_000L + rowsMade++ : random.nextInt(2);
        row.setField(i, number(time, column.type()));
      } else if (!sparse || column.name().equals("v")) {
        row.setField(i, value(column.type()));
      }
    }
    return row;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private Object key(int key) {
    return switch (keyType.getTypeRoot()) {
      case VARCHAR -> text("k" + (char) (key * 11 % 256) + (char) ((0x60 + key * 7) % 256));
      case DOUBLE -> key < DOUBLES.size() ? real(DOUBLES.get(key)) : key - 12.25;
      default -> key;
    };
  }

  private Object value(DataType type) {
    if (random.nextInt(5) == 0) {
      return null;
    }
    return switch (type.getTypeRoot()) {
      case DOUBLE -> real(pick(DOUBLES));
      case VARCHAR -> text("a rather long caf" + pick(List.of("e", "è", "é")));
      case ROW ->
          GenericRow.of(((RowType) type).getFieldTypes().stream().map(this::value).toArray());
      case ARRAY ->
          new GenericArray(
              Stream.generate(() -> value(((ArrayType) type).getElementType()))
                  .limit(random.nextInt(3))
                  .toArray());
      case MAP -> map(((MapType) type).getValueType());
      default -> number(random.nextInt(3), type);
    };
  }

  private BinaryString text(String text) {
    return BinaryString.fromBytes(
        text.getBytes(awkward ? StandardCharsets.ISO_8859_1 : StandardCharsets.UTF_8));
  }

  private double real(Double value) {
    return awkward || !value.equals(-0.0) ? value : -1.0;
  }

  private GenericMap map(DataType valueType) {
    List<Integer> keys = new ArrayList<>(List.of(1, 2, 3).subList(0, random.nextInt(4)));
    Collections.shuffle(keys, random);
    Map<Object, Object> entries = new LinkedHashMap<>();
    keys.forEach(key -> entries.put(key, random.nextBoolean() ? null : value(valueType)));
    return new GenericMap(entries);
  }

  private static Object number(long value, DataType type) {
    return switch (type.getTypeRoot()) {
      case INTEGER -> Integer.valueOf((int) value);
      case DOUBLE -> Double.valueOf((double) value);
      case DECIMAL ->
          Decimal.fromBigDecimal(BigDecimal.valueOf(value), ((DecimalType) type).getPrecision(), 0);
      default -> Long.valueOf(value);
    };
  }
}
