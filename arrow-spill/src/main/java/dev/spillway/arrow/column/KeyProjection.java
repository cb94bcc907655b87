package dev.spillway.arrow.column;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.paimon.codegen.CodeGenUtils;
import org.apache.paimon.codegen.Projection;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.types.RowType;

/** Some columns of a row as the binary row that Paimon's own projection makes of them. */
public final class KeyProjection {
  private final RowType type;
  private final int[] columns;
  private final GenericRow values;
  private final Projection projection;

  public KeyProjection(RowType rowType, List<String> names) {
    this.type = rowType.project(names);
    this.columns = rowType.getFieldIndices(names);
    this.values = new GenericRow(columns.length);
    this.projection =
        CodeGenUtils.newProjection(type, IntStream.range(0, columns.length).toArray());
  }

  /** The result is reused by the next call. */
  public BinaryRow apply(Batch batch, int row) {
    for (int i = 0; i < columns.length; i++) {
      values.setField(i, PaimonValues.get(batch.column(columns[i]), type.getTypeAt(i), row));
    }
    return projection.apply(values);
  }
}
