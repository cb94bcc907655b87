package dev.spillway.spark.changes;

import dev.spillway.arrow.merge.ChangeBatch;
import dev.spillway.changelog.split.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.unsafe.types.UTF8String;

/** The kind, version and time of each change in a batch. */
final class DescriptionVectors {
  private static final int FIRST_CAPACITY = 1024;

  private final ChangeLayout layout;
  private final byte[][] kindNames;
  private final OnHeapColumnVector kinds =
      new OnHeapColumnVector(FIRST_CAPACITY, DataTypes.StringType);
  private final OnHeapColumnVector versions =
      new OnHeapColumnVector(FIRST_CAPACITY, DataTypes.LongType);
  private final OnHeapColumnVector times =
      new OnHeapColumnVector(FIRST_CAPACITY, DataTypes.TimestampType);

  DescriptionVectors(ChangeLayout layout) {
    this.layout = layout;
    this.kindNames =
        Arrays.stream(layout.kindNames()).map(UTF8String::getBytes).toArray(byte[][]::new);
  }

  /** The table's columns, with those that the layout adds. */
  ColumnarBatch around(ColumnarBatch values, ChangeBatch changes, Step step) {
    int rows = changes.rows();
    kinds.reset();
    for (int row = 0; row < rows; row++) {
      byte[] name = kindNames[changes.kind(row).toByteValue()];
      kinds.appendByteArray(name, 0, name.length);
    }
    versions.reset();
    versions.appendLongs(rows, step.snapshot());
    times.reset();
    times.appendLongs(rows, TimeUnit.MILLISECONDS.toMicros(step.timeMillis()));

    List<ColumnVector> columns = new ArrayList<>();
    if (layout.leadsWithKind()) {
      columns.add(kinds);
    }
    for (int i = 0; i < values.numCols(); i++) {
      columns.add(values.column(i));
    }
    for (ChangeLayout.Description column : layout.trailer()) {
      columns.add(
          switch (column) {
            case KIND -> kinds;
            case VERSION -> versions;
            case TIME -> times;
          });
    }
    return new ColumnarBatch(columns.toArray(ColumnVector[]::new), rows);
  }
}
