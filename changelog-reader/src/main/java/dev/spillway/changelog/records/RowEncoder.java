package dev.spillway.changelog.records;

import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryRowWriter;
import org.apache.paimon.data.BinaryWriter;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;
import org.apache.paimon.types.LocalZonedTimestampType;
import org.apache.paimon.types.RowType;
import org.apache.paimon.types.TimestampType;

/** Copies rows into one reused {@link BinaryRow}, without boxing their flat columns. */
public final class RowEncoder {
  private final DataTypeRoot[] types;
  private final int[] precisions;
  private final int[] scales;
  private final InternalRow.FieldGetter[] getters;
  private final BinaryWriter.ValueSetter[] setters;
  private final BinaryRow row;
  private final BinaryRowWriter writer;

  /** The encoded rows have the given columns, and then this many BIGINTs for the caller to set. */
  public RowEncoder(RowType type, int extraColumns) {
    int arity = type.getFieldCount();
    types = new DataTypeRoot[arity];
    precisions = new int[arity];
    scales = new int[arity];
    getters = new InternalRow.FieldGetter[arity];
    setters = new BinaryWriter.ValueSetter[arity];
    for (int i = 0; i < arity; i++) {
      DataType column = type.getTypeAt(i);
      types[i] = column.getTypeRoot();
      getters[i] = InternalRow.createFieldGetter(column, i);
      setters[i] = BinaryWriter.createValueSetter(column);
      if (column instanceof DecimalType decimal) {
        precisions[i] = decimal.getPrecision();
        scales[i] = decimal.getScale();
      } else if (column instanceof TimestampType timestamp) {
        precisions[i] = timestamp.getPrecision();
      } else if (column instanceof LocalZonedTimestampType timestamp) {
        precisions[i] = timestamp.getPrecision();
      }
    }
    row = new BinaryRow(arity + extraColumns);
    writer = new BinaryRowWriter(row);
  }

  public BinaryRow encode(InternalRow source) {
    writer.reset();
    for (int i = 0; i < types.length; i++) {
      // Tombstones hold nulls even in NOT NULL columns.
      if (source.isNullAt(i)) {
        writer.setNullAt(i);
      } else {
        copy(source, i);
      }
    }
    writer.complete();
    return row;
  }

  private void copy(InternalRow source, int i) {
    switch (types[i]) {
      case INTEGER, DATE -> writer.writeInt(i, source.getInt(i));
      case BIGINT -> writer.writeLong(i, source.getLong(i));
      case DOUBLE -> writer.writeDouble(i, source.getDouble(i));
      case CHAR, VARCHAR -> writer.writeString(i, source.getString(i));
      case DECIMAL ->
          writer.writeDecimal(i, source.getDecimal(i, precisions[i], scales[i]), precisions[i]);
      case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
          writer.writeTimestamp(i, source.getTimestamp(i, precisions[i]), precisions[i]);
      default -> setters[i].setValue(writer, i, getters[i].getFieldOrNull(source));
    }
  }
}
