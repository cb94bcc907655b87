package dev.spillway.spark.vector;

import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.column.StructColumn;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.data.Timestamp;
import org.apache.paimon.data.variant.GenericVariant;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeChecks;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;

/** Appends one value at a time to a column, from any of Spark's rows or arrays. */
final class ValueLoader {
  private final DataType type;
  private final SparkValueKind source;
  private final Column column;
  private final ValueLoader[] children;
  private final int precision;
  private final int scale;
  private final int wideLength;
  private final long nullBytes;

  ValueLoader(DataType type, Column column) {
    this.type = type;
    this.source = SparkValueKind.of(type);
    this.column = column;
    List<DataType> childTypes = PhysicalType.childTypes(type);
    this.children = new ValueLoader[childTypes.size()];
    Arrays.setAll(children, i -> new ValueLoader(childTypes.get(i), column.children().get(i)));
    boolean decimal = type.is(DataTypeRoot.DECIMAL);
    this.precision = decimal ? PhysicalType.precision(type) : 0;
    this.scale = decimal ? DataTypeChecks.getScale(type) : 0;
    this.wideLength = decimal ? PaimonValues.wideDecimalLength(type) : 0;
    if (column instanceof StructColumn) {
      this.nullBytes = Arrays.stream(children).mapToLong(ValueLoader::nullBytes).sum();
    } else {
      this.nullBytes = column instanceof FixedColumn fixed ? fixed.width() : Integer.BYTES;
    }
  }

  /** What a null takes in the column: a null struct has a null in each field. */
  long nullBytes() {
    return nullBytes;
  }

  /** The most that a null takes, here or at any depth below. */
  long largestNullBytes() {
    return Arrays.stream(children)
        .mapToLong(ValueLoader::largestNullBytes)
        .reduce(nullBytes, Math::max);
  }

  SparkValueKind source() {
    return source;
  }

  Column column() {
    return column;
  }

  void load(SpecializedGetters values, int index) {
    if (values.isNullAt(index)) {
      column.appendNull();
      return;
    }
    switch (source) {
      case BOOLEAN -> fixed().appendInt(values.getBoolean(index) ? 1 : 0);
      case BYTE -> fixed().appendInt(values.getByte(index));
      case SHORT -> fixed().appendInt(values.getShort(index));
      case INT -> fixed().appendInt(values.getInt(index));
      case LONG -> fixed().appendLong(values.getLong(index));
      case FLOAT -> fixed().appendInt(Float.floatToRawIntBits(values.getFloat(index)));
      case DOUBLE -> fixed().appendLong(Double.doubleToRawLongBits(values.getDouble(index)));
      case SMALL_DECIMAL, WIDE_DECIMAL -> loadDecimal(values.getDecimal(index, precision, scale));
      case TIMESTAMP ->
          PaimonValues.appendTimestamp(column, type, Timestamp.fromMicros(values.getLong(index)));
      case STRING -> append((BytesColumn) column, values.getUTF8String(index));
      case BINARY -> {
        byte[] bytes = values.getBinary(index);
        ((BytesColumn) column).appendBytes(bytes, 0, bytes.length);
      }
      case ARRAY -> {
        children[0].loadAll(values.getArray(index));
        endList();
      }
      case MAP -> loadMap(values.getMap(index));
      case STRUCT -> loadStruct(values.getStruct(index, children.length));
      case VARIANT -> {
        // Paimon's own class refuses a malformed variant, as it does in stock's writer.
        VariantVal variant = values.getVariant(index);
        PaimonValues.append(
            column, type, new GenericVariant(variant.getValue(), variant.getMetadata()));
      }
    }
  }

  private static void append(BytesColumn column, UTF8String text) {
    if (text.getBaseObject() instanceof byte[] bytes) {
      column.appendBytes(
          bytes, (int) (text.getBaseOffset() - Platform.BYTE_ARRAY_OFFSET), text.numBytes());
    } else {
      column.appendBytes(text.getBytes(), 0, text.numBytes());
    }
  }

  private void loadDecimal(Decimal value) {
    if (source == SparkValueKind.SMALL_DECIMAL && value.scale() == scale) {
      fixed().appendValue(value.toUnscaledLong());
    } else {
      // A row of objects may hold a decimal at another scale than its type's.
      BigInteger unscaled =
          value.toJavaBigDecimal().setScale(scale, RoundingMode.HALF_UP).unscaledValue();
      if (source == SparkValueKind.SMALL_DECIMAL) {
        fixed().appendValue(unscaled.longValueExact());
      } else {
        PaimonValues.appendUnscaled((BytesColumn) column, wideLength, unscaled.toByteArray());
      }
    }
  }

  private void loadMap(MapData map) {
    ValueLoader entries = children[0];
    entries.children[0].loadAll(map.keyArray());
    entries.children[1].loadAll(map.valueArray());
    ((StructColumn) entries.column).appendRows(map.numElements());
    endList();
  }

  private void loadStruct(InternalRow struct) {
    for (int i = 0; i < children.length; i++) {
      children[i].load(struct, i);
    }
    ((StructColumn) column).appendRows(1);
  }

  private void loadAll(ArrayData array) {
    for (int i = 0; i < array.numElements(); i++) {
      load(array, i);
    }
  }

  private void endList() {
    ListColumn list = (ListColumn) column;
    list.appendEnd(list.elements().size());
  }

  private FixedColumn fixed() {
    return (FixedColumn) column;
  }
}
