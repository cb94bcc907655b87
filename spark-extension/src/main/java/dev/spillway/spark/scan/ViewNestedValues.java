package dev.spillway.spark.scan;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ScanCopies;
import dev.spillway.spark.vector.NestedView;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanExecBase;

/** Puts a {@link NestedView} on each nested column, where our batches become rows. */
final class ViewNestedValues extends Rule<SparkPlan> {
  private static final String OUR_SCANS = "dev.spillway.spark.";

  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (!(plan instanceof ColumnarToRowExec) || !givesOurBatches(plan)) {
      return plan.mapChildren(this::apply);
    }
    List<Attribute> columns = Scala.list(plan.output());
    if (columns.stream().noneMatch(column -> NestedView.isNeededFor(column.dataType()))) {
      return plan;
    }
    return new ProjectExec(
        Scala.seq(columns.stream().map(ViewNestedValues::viewed).toList()), plan);
  }

  private static NamedExpression viewed(Attribute column) {
    return NestedView.isNeededFor(column.dataType())
        ? ScanCopies.through(column, column, new NestedView(column.dataType()), "of")
        : column;
  }

  /** Of a table or of its changes, also through a union. */
  private static boolean givesOurBatches(SparkPlan plan) {
    return plan instanceof DataSourceV2ScanExecBase node
        ? node.scan().getClass().getName().startsWith(OUR_SCANS)
        : Scala.list(plan.children()).stream()
            .anyMatch(child -> child.supportsColumnar() && givesOurBatches(child));
  }
}
