package dev.spillway.spark.write.exec;

import dev.spillway.spark.write.PlannedWrite;
import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * What a node feeds to a write.
 *
 * @param origins where each of the write's columns comes from. Only with a columnar child may they
 *     be other than its output, in order.
 */
public record Input(PlannedWrite write, List<Origin> origins) {
  /** Where one column comes from. */
  sealed interface Origin extends Serializable {
    ColumnVector in(ColumnarBatch batch);
  }

  /** A place in the child's output. */
  record Ordinal(int value) implements Origin {
    @Override
    public ColumnVector in(ColumnarBatch batch) {
      return batch.column(value);
    }
  }

  /** A value such as that of a static partition. It is null, or has no parts. */
  record Constant(Literal literal) implements Origin {
    @Override
    public ColumnVector in(ColumnarBatch batch) {
      var vector = new ConstantColumnVector(batch.numRows(), literal.dataType());
      ColumnVectorUtils.populate(vector, new GenericInternalRow(new Object[] {literal.value()}), 0);
      return vector;
    }
  }

  public static Input allOf(LogicalPlan child, PlannedWrite write) {
    return new Input(
        write, IntStream.range(0, child.output().size()).<Origin>mapToObj(Ordinal::new).toList());
  }

  /** Views of the child's batches with the write's columns. The child still owns the vectors. */
  RDD<ColumnarBatch> batchesOf(SparkPlan child) {
    List<Origin> shipped = origins;
    return child
        .executeColumnar()
        .toJavaRDD()
        .map(
            batch ->
                new ColumnarBatch(
                    shipped.stream().map(origin -> origin.in(batch)).toArray(ColumnVector[]::new),
                    batch.numRows()))
        .rdd();
  }
}
