package dev.spillway.spark.changes;

import dev.spillway.changelog.diff.ChangeReader;
import dev.spillway.spark.changes.ChangeLayout.Description;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.paimon.spark.data.SparkInternalRow;
import org.apache.paimon.types.RowKind;
import org.apache.paimon.types.RowType;
import org.apache.paimon.utils.ProjectedRow;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Presents a reader's changes as Spark rows. Only a binlog's are copied. */
final class ChangeRows implements ChangeOutput<InternalRow> {
  private final ChangeLayout layout;
  private final ChangeReader reader;
  private final StructType valueTypes;
  private final ProjectedRow columns;
  private final UTF8String[] kindNames;
  private final List<Description> described;
  private final InternalRow kind = new GenericInternalRow(1);
  private final InternalRow trailer;
  private final InternalRow values;
  private final JoinedRow withKind = new JoinedRow();
  private final JoinedRow withTrailer = new JoinedRow();

  ChangeRows(ChangeSource source, ChangeReader reader) {
    RowType type = source.table().schema().logicalRowType();
    this.layout = source.layout();
    this.reader = reader;
    this.valueTypes = ChangeLayout.valueColumns(source.table());
    this.columns = ProjectedRow.from(IntStream.range(0, type.getFieldCount()).toArray());
    this.kindNames = layout.kindNames();
    this.described = layout.trailer();
    this.trailer = new GenericInternalRow(described.size());
    this.values = SparkInternalRow.create(type).replace(columns);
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
    while (reader.next()) {
      if (layout.shows(reader.kind())) {
        columns.replaceRow(reader.row());
        return true;
      }
    }
    return false;
  }

  private Object describe(Description column) {
    return switch (column) {
      case KIND -> kindNames[reader.kind().toByteValue()];
      case VERSION -> reader.step().snapshot();
      case TIME -> TimeUnit.MILLISECONDS.toMicros(reader.step().timeMillis());
    };
  }

  /** Takes an update's second image too, which follows the first directly. */
  private InternalRow images() throws IOException {
    InternalRow before = null;
    if (reader.kind() == RowKind.UPDATE_BEFORE) {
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
