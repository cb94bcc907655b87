package dev.spillway.spark.write.exec;

import dev.spillway.spark.write.PlannedWrite;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * What a node feeds to a write.
 *
 * @param ordinals for each of the write's columns, its place in the child's output. Only a columnar
 *     child may differ from the table's order.
 */
public record Input(PlannedWrite write, List<Integer> ordinals) {
  public static Input allOf(LogicalPlan child, PlannedWrite write) {
    return new Input(write, IntStream.range(0, child.output().size()).boxed().toList());
  }

  /** A view of the child's batch in the table's order. The child still owns the vectors. */
  static ColumnarBatch select(ColumnarBatch batch, List<Integer> ordinals) {
    return new ColumnarBatch(
        ordinals.stream().map(batch::column).toArray(ColumnVector[]::new), batch.numRows());
  }
}
