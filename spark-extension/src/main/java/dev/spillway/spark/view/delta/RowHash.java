package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Scala;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;

/**
 * The first 128 bits of the SHA-256 of some values. Views store it, so the bytes that it hashes
 * must not change. Spark's own hashes skip nulls and the bounds of arrays, so rows would collide.
 */
record RowHash(List<DataType> types) implements ScalarFunction<byte[]> {
  private static final int BYTES = 16;

  static Expression of(List<Expression> values) {
    return new ApplyFunctionExpression(
        new RowHash(values.stream().map(Expression::dataType).toList()), Scala.seq(values));
  }

  @Override
  public byte[] produceResult(InternalRow input) {
    MessageDigest digest = DigestUtils.getSha256Digest();
    for (int i = 0; i < types.size(); i++) {
      add(digest, input, i, types.get(i));
    }
    return Arrays.copyOf(digest.digest(), BYTES);
  }

  private static void add(
      MessageDigest digest, SpecializedGetters values, int index, DataType type) {
    digest.update((byte) (values.isNullAt(index) ? 0 : 1));
    if (values.isNullAt(index)) {
      return;
    }
    Object value = values.get(index, type);
    if (type instanceof StructType struct) {
      for (int i = 0; i < struct.size(); i++) {
        add(digest, (InternalRow) value, i, struct.fields()[i].dataType());
      }
    } else if (type instanceof ArrayType array) {
      var elements = (ArrayData) value;
      addNumber(digest, elements.numElements());
      for (int i = 0; i < elements.numElements(); i++) {
        add(digest, elements, i, array.elementType());
      }
    } else if (type instanceof MapType map) {
      addEntries(digest, (MapData) value, map);
    } else if (value instanceof Decimal decimal) {
      addBytes(
          digest,
          decimal
              .toJavaBigDecimal()
              .setScale(((DecimalType) type).scale())
              .unscaledValue()
              .toByteArray());
    } else if (value instanceof UTF8String text) {
      addBytes(digest, text.getBytes());
    } else if (value instanceof byte[] bytes) {
      addBytes(digest, bytes);
    } else if (value instanceof VariantVal variant) {
      // Paimon may store one value in other bytes.
      addBytes(digest, variant.toJson(ZoneOffset.UTC).getBytes(StandardCharsets.UTF_8));
    } else if (value instanceof Boolean flag) {
      addNumber(digest, flag ? 1 : 0);
    } else {
      var number = (Number) value;
      addNumber(
          digest,
          Columns.isFloating(type)
              ? Double.doubleToLongBits(number.doubleValue())
              : number.longValue());
    }
  }

  /** A map has no order, so its entries go in that of their own hashes. */
  private static void addEntries(MessageDigest digest, MapData map, MapType type) {
    List<byte[]> entries = new ArrayList<>();
    for (int i = 0; i < map.numElements(); i++) {
      MessageDigest entry = DigestUtils.getSha256Digest();
      add(entry, map.keyArray(), i, type.keyType());
      add(entry, map.valueArray(), i, type.valueType());
      entries.add(entry.digest());
    }
    entries.sort(Arrays::compareUnsigned);
    addNumber(digest, entries.size());
    entries.forEach(digest::update);
  }

  private static void addBytes(MessageDigest digest, byte[] bytes) {
    addNumber(digest, bytes.length);
    digest.update(bytes);
  }

  private static void addNumber(MessageDigest digest, long number) {
    digest.update(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
  }

  @Override
  public DataType[] inputTypes() {
    return types.toArray(DataType[]::new);
  }

  @Override
  public DataType resultType() {
    return DataTypes.BinaryType;
  }

  @Override
  public boolean isResultNullable() {
    return false;
  }

  @Override
  public String name() {
    return "spillway_hash";
  }
}
