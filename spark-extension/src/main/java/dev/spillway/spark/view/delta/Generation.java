package dev.spillway.spark.view.delta;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Explode;
import org.apache.spark.sql.catalyst.expressions.ExplodeBase;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Generator;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.PosExplode;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;

/** {@code explode} and its kin. An array's elements are known by their positions. */
final class Generation extends RowWise {
  private final Generator generator;
  private final boolean outer;
  private final List<Attribute> generated;

  private Generation(Node child, Generator generator, boolean outer, List<Attribute> generated) {
    super(child, shapeOf(child.shape, generator, generated));
    this.generator = generator;
    this.outer = outer;
    this.generated = generated;
  }

  static Generation of(Generate node, Node child, boolean withKey) {
    child.shape.requireSteady(List.of((Expression) node.generator()), "explodes");
    List<Attribute> generated = Scala.list(node.qualifiedGeneratorOutput());
    if (withKey && node.generator() instanceof Explode explode && isOfArray(explode)) {
      Attribute position = ViewPlans.column("position", DataTypes.IntegerType, node.outer());
      return new Generation(
          child,
          new PosExplode(explode.child()),
          node.outer(),
          Columns.concat(List.of(position), generated));
    }
    return new Generation(child, node.generator(), node.outer(), generated);
  }

  private static boolean isOfArray(ExplodeBase explode) {
    return explode.child().dataType() instanceof ArrayType;
  }

  private static Shape shapeOf(Shape child, Generator generator, List<Attribute> generated) {
    return new Shape(
        Columns.concat(child.columns(), generated),
        child
            .key()
            .filter(unused -> generator instanceof PosExplode explode && isOfArray(explode))
            .map(key -> Columns.concat(key, generated.subList(0, 1))),
        child.unsteady());
  }

  @Override
  LogicalPlan over(LogicalPlan input, List<Attribute> passed) {
    // For EXCEPT ALL, these are the input's own columns, and Spark would fold a constant into them.
    List<Attribute> fresh = generated.stream().map(Attribute::newInstance).toList();
    List<NamedExpression> output = new ArrayList<>(child.columns());
    for (int i = 0; i < fresh.size(); i++) {
      output.add(ViewPlans.aliasAs(fresh.get(i), generated.get(i)));
    }
    output.addAll(passed);
    return Catalyst.project(output, ViewPlans.generate(generator, outer, fresh, input));
  }

  @Override
  Optional<List<Expression>> inChild(List<Expression> values) {
    return Optional.of(values).filter(all -> Columns.suffice(child.columns(), all));
  }
}
