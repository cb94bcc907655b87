package dev.spillway.spark.write.exec;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.write.PlannedWrite;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;

/**
 * Connects our nodes straight to a columnar child, where all that lies between is Spark's
 * conversion to rows and projections that change no value.
 */
public final class TakeColumnarInput extends ColumnarRule {
  private record Source(SparkPlan plan, List<Integer> ordinals) {}

  @Override
  public Rule<SparkPlan> postColumnarTransitions() {
    return new Rule<>() {
      @Override
      public SparkPlan apply(SparkPlan plan) {
        return connectAll(plan);
      }
    };
  }

  /** For EXPLAIN, which under AQE shows a plan that this rule has yet to see. */
  static String describeInput(InputNode consumer) {
    if (ParcelRows.areOutputOf(consumer.child())) {
      return "input: parcels";
    }
    return columnarSource(consumer).isPresent() ? "input: batches" : "input: rows";
  }

  private static SparkPlan connectAll(SparkPlan plan) {
    SparkPlan node = plan.mapChildren(TakeColumnarInput::connectAll);
    if (node instanceof InputNode consumer && !ParcelRows.areOutputOf(consumer.child())) {
      Optional<Source> source = columnarSource(consumer);
      if (source.isPresent()) {
        Input input = new Input(consumer.input().write(), source.get().ordinals());
        SparkPlan connected = consumer.withInput(source.get().plan(), input);
        connected.copyTagsFrom(node);
        return connected;
      }
    }
    return node;
  }

  private static Optional<Source> columnarSource(InputNode consumer) {
    PlannedWrite write = consumer.input().write();
    List<Integer> ordinals = consumer.input().ordinals();
    SparkPlan child = consumer.child();
    while (child instanceof ProjectExec project) {
      List<ExprId> below =
          Scala.list(project.child().output()).stream().map(Attribute::exprId).toList();
      List<Integer> sources = new ArrayList<>();
      for (int column = 0; column < ordinals.size(); column++) {
        Expression projected = (Expression) project.projectList().apply(ordinals.get(column));
        if (!(IdentityProjections.sourceOfColumn(projected, write.rejectsNull(column))
            instanceof Attribute from)) {
          return Optional.empty();
        }
        sources.add(below.indexOf(from.exprId()));
      }
      ordinals = List.copyOf(sources);
      child = project.child();
    }
    SparkPlan source = child instanceof ColumnarToRowExec toRows ? toRows.child() : child;
    return source.supportsColumnar() ? Optional.of(new Source(source, ordinals)) : Optional.empty();
  }
}
