package dev.spillway.spark.write.exec;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.WideScans;
import dev.spillway.spark.write.PlannedWrite;
import dev.spillway.spark.write.exec.Input.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.VariantType;

/**
 * Connects our nodes straight to a columnar child, where all that lies between is Spark's
 * conversion to rows and projections that change no value or add a constant.
 */
public final class TakeColumnarInput extends ColumnarRule {
  private record Source(SparkPlan plan, List<Origin> origins) {}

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
        Input input = new Input(consumer.input().write(), source.get().origins());
        SparkPlan connected = consumer.withInput(source.get().plan(), input);
        connected.copyTagsFrom(node);
        return connected;
      }
    }
    return node;
  }

  private static Optional<Source> columnarSource(InputNode consumer) {
    PlannedWrite write = consumer.input().write();
    List<Origin> origins = new ArrayList<>(consumer.input().origins());
    SparkPlan child = consumer.child();
    while (child instanceof ProjectExec project) {
      List<ExprId> below =
          Scala.list(project.child().output()).stream().map(Attribute::exprId).toList();
      for (int column = 0; column < origins.size(); column++) {
        if (!(origins.get(column) instanceof Input.Ordinal ordinal)) {
          continue;
        }
        Expression source =
            IdentityProjections.sourceOfColumn(
                (Expression) project.projectList().apply(ordinal.value()),
                write.rejectsNull(column));
        if (source instanceof Attribute from) {
          origins.set(column, new Input.Ordinal(below.indexOf(from.exprId())));
        } else if (source instanceof Literal literal && fitsConstantVector(literal)) {
          origins.set(column, new Input.Constant(literal));
        } else {
          return Optional.empty();
        }
      }
      child = project.child();
    }
    SparkPlan source =
        child instanceof ColumnarToRowExec toRows ? toRows.child() : WideScans.givingBatches(child);
    return source.supportsColumnar()
        ? Optional.of(new Source(source, List.copyOf(origins)))
        : Optional.empty();
  }

  private static boolean fitsConstantVector(Literal literal) {
    return literal.value() == null
        || (literal.dataType() instanceof AtomicType
            && !(literal.dataType() instanceof VariantType));
  }
}
