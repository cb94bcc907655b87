package dev.spillway.spark.view;

import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.Trees;
import dev.spillway.spark.shim.ViewPlans;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.paimon.utils.JsonSerdeUtil;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Union;

/**
 * A simplified plan as text that is the same in every session, whatever other columns its sources
 * have.
 */
public final class PlanText {
  /** Numbers that differ from one analysis to the next. */
  private static final Pattern SERIAL = Pattern.compile("#\\d+|_common_expr_\\d+|lambda \\w+");

  private static final Pattern OBJECT_ID = Pattern.compile("(\\$\\$Lambda[^@\\s]*)?@\\p{XDigit}+");

  private PlanText() {}

  /** The columns that a plan gives or computes with. */
  public static Set<ExprId> usedIn(LogicalPlan plan) {
    Set<ExprId> used = new HashSet<>();
    results(plan)
        .forEach(result -> ViewPlans.columnsOf(result).forEach(it -> used.add(it.exprId())));
    for (LogicalPlan node : Trees.nodes(plan)) {
      if (!node.children().isEmpty()) {
        Scala.list(node.references().toSeq()).forEach(it -> used.add(it.exprId()));
      }
    }
    return used;
  }

  static String of(LogicalPlan plan, ViewQuery query) {
    Set<ExprId> used = usedIn(plan);
    StringBuilder text = new StringBuilder();
    results(plan).forEach(result -> text.append(ViewPlans.columnsOf(result)));
    for (LogicalPlan node : Trees.nodes(plan)) {
      Optional<Source> source = query.sourceOf(node);
      if (source.isPresent()) {
        text.append(source.get()).append(source.get().key());
        ViewPlans.columnsOf(node).stream()
            .filter(column -> used.contains(column.exprId()))
            .sorted(Comparator.comparing(Attribute::name))
            .forEach(column -> text.append(column).append(fieldOf(source.get(), column)));
      } else if (node instanceof LocalRelation values) {
        UnsafeProjection bytes = UnsafeProjection.create(values.schema());
        text.append(ViewPlans.columnsOf(values));
        Scala.list(values.data()).forEach(row -> text.append(bytes.apply(row)));
      } else if (!onlyDropsColumns(node)) {
        text.append(node.simpleString(Integer.MAX_VALUE));
      }
    }
    Map<String, Integer> numbers = new HashMap<>();
    return SERIAL
        .matcher(OBJECT_ID.matcher(text).replaceAll(""))
        .replaceAll(serial -> "#" + numbers.computeIfAbsent(serial.group(), key -> numbers.size()));
  }

  /** The parts of a plan whose columns are taken by position. */
  private static List<LogicalPlan> results(LogicalPlan plan) {
    List<LogicalPlan> results = new ArrayList<>(List.of(plan));
    for (LogicalPlan node : Trees.nodes(plan)) {
      results.addAll(Scala.list(node.subqueries()));
      results.addAll(node instanceof Union ? Scala.list(node.children()) : List.of());
    }
    return results;
  }

  private static boolean onlyDropsColumns(LogicalPlan node) {
    return node instanceof Project project
        && Scala.list(project.projectList()).stream().allMatch(Attribute.class::isInstance);
  }

  /** With the field ids, which tell a column from another that has taken its name. */
  private static String fieldOf(Source source, Attribute column) {
    return JsonSerdeUtil.toFlatJson(
        source.paimon().rowType().getField(column.name()).newDescription(null));
  }
}
