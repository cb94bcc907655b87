package dev.spillway.spark.vector;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGettersReader;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;
import org.jspecify.annotations.Nullable;

/** A struct in a vector, as {@link NestedView} shows it. */
@SuppressWarnings("serial")
final class StructView extends InternalRow {
  private final InternalRow stored;
  private final StructField[] fields;

  StructView(InternalRow stored, StructField[] fields) {
    this.stored = stored;
    this.fields = fields;
  }

  @Override
  public int numFields() {
    return fields.length;
  }

  @Override
  public InternalRow copy() {
    Object[] values = new Object[fields.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = InternalRow.copyValue(get(i, fields[i].dataType()));
    }
    return new GenericInternalRow(values);
  }

  @Override
  public boolean isNullAt(int ordinal) {
    return stored.isNullAt(ordinal);
  }

  @Override
  public boolean getBoolean(int ordinal) {
    return stored.getBoolean(ordinal);
  }

  @Override
  public byte getByte(int ordinal) {
    return stored.getByte(ordinal);
  }

  @Override
  public short getShort(int ordinal) {
    return stored.getShort(ordinal);
  }

  @Override
  public int getInt(int ordinal) {
    return stored.getInt(ordinal);
  }

  @Override
  public long getLong(int ordinal) {
    return stored.getLong(ordinal);
  }

  @Override
  public float getFloat(int ordinal) {
    return stored.getFloat(ordinal);
  }

  @Override
  public double getDouble(int ordinal) {
    return stored.getDouble(ordinal);
  }

  @Override
  public UTF8String getUTF8String(int ordinal) {
    return stored.getUTF8String(ordinal);
  }

  @Override
  public byte[] getBinary(int ordinal) {
    return stored.getBinary(ordinal);
  }

  @Override
  public CalendarInterval getInterval(int ordinal) {
    return stored.getInterval(ordinal);
  }

  @Override
  public VariantVal getVariant(int ordinal) {
    return stored.getVariant(ordinal);
  }

  @Override
  public Decimal getDecimal(int ordinal, int precision, int scale) {
    return stored.getDecimal(ordinal, precision, scale);
  }

  @Override
  public @Nullable InternalRow getStruct(int ordinal, int numFields) {
    return isNullAt(ordinal)
        ? null
        : new NestedView(fields[ordinal].dataType()).of(stored.getStruct(ordinal, numFields));
  }

  @Override
  public @Nullable ArrayData getArray(int ordinal) {
    return isNullAt(ordinal)
        ? null
        : new NestedView(fields[ordinal].dataType()).of(stored.getArray(ordinal));
  }

  @Override
  public @Nullable MapData getMap(int ordinal) {
    return isNullAt(ordinal)
        ? null
        : new NestedView(fields[ordinal].dataType()).of(stored.getMap(ordinal));
  }

  @Override
  public @Nullable Object get(int ordinal, DataType type) {
    return SpecializedGettersReader.read(
        this, ordinal, type, /* handleNull= */ true, /* handleUserDefinedType= */ true);
  }

  @Override
  public void setNullAt(int ordinal) {
    throw new UnsupportedOperationException("A scanned value cannot be changed");
  }

  @Override
  public void update(int ordinal, Object value) {
    throw new UnsupportedOperationException("A scanned value cannot be changed");
  }
}
