package dev.spillway.spark.changes;

import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.spark.changes.ChangeLayout.Description;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.paimon.spark.data.SparkInternalRow;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Presents a reader's changes as Spark rows. Each is a copy. */
final class ChangeRows implements ChangeOutput<InternalRow> {
  private final ChangeLayout layout;
  private final ChangeReader reader;
  private final StructType valueTypes;
  private final RowType held;
  private final UTF8String[] kindNames;
  private final List<Description> described;
  private final InternalRow kind = new GenericInternalRow(1);
  private final InternalRow trailer;
  private final SparkInternalRow values;
  private final JoinedRow withKind = new JoinedRow();
  private final JoinedRow withTrailer = new JoinedRow();
  private @Nullable ChangeBatch batch;
  private int nextRow;
  private RowKind current = RowKind.INSERT;

  ChangeRows(ChangeSource source, ChangeReader reader) {
    RowType type = source.rowType();
    this.layout = source.layout();
    this.reader = reader;
    this.valueTypes = ChangeLayout.valueColumns(type);
    this.held = (RowType) PhysicalType.heldAs(type);
    this.kindNames = layout.kindNames();
    this.described = layout.trailer();
    this.trailer = new GenericInternalRow(described.size());
    this.values = SparkInternalRow.create(type);
  }

  @Override
  public @Nullable InternalRow next() throws IOException {
    if (!advance()) {
      return null;
    }
    InternalRow row = layout == ChangeLayout.BINLOG ? images() : values;
    if (layout.leadsWithKind()) {
      kind.update(0, describe(Description.KIND));
      row = withKind.apply(kind, row);
    }
    for (int i = 0; i < described.size(); i++) {
      trailer.update(i, describe(described.get(i)));
    }
    return described.isEmpty() ? row : withTrailer.apply(row, trailer);
  }

  private boolean advance() throws IOException {
    if (batch == null || nextRow == batch.rows()) {
      batch = reader.next();
      nextRow = 0;
    }
    if (batch == null) {
      return false;
    }
    current = batch.kind(nextRow);
    values.replace(PaimonValues.row(batch.values().columns(), held, nextRow++));
    return true;
  }

  private Object describe(Description column) {
    return switch (column) {
      case KIND -> kindNames[current.toByteValue()];
      case VERSION -> reader.step().snapshot();
      case TIME -> TimeUnit.MILLISECONDS.toMicros(reader.step().timeMillis());
    };
  }

  /** Takes an update's second image too, which follows the first directly. */
  private InternalRow images() throws IOException {
    InternalRow before = null;
    if (current == RowKind.UPDATE_BEFORE) {
      before = values.copy();
      advance();
    }
    Object[] arrays = new Object[valueTypes.size()];
    for (int i = 0; i < arrays.length; i++) {
      DataType type = valueTypes.apply(i).dataType();
      Object value = values.get(i, type);
      arrays[i] =
          new GenericArrayData(
              before == null ? new Object[] {value} : new Object[] {before.get(i, type), value});
    }
    return new GenericInternalRow(arrays);
  }
}
