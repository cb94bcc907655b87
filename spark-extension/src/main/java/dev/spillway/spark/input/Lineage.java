package dev.spillway.spark.input;

import dev.spillway.spark.input.Origin.Mark;
import dev.spillway.spark.shim.RunningQuery;
import dev.spillway.spark.shim.Scala;
import dev.spillway.spark.shim.SinkPlans;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Generator;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.AnyValue;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.EventTimeWatermark;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/**
 * Follows changes up through a query. The operators named here are the allow-list: each gives a
 * row's retraction what it gave the row. Any other is a {@link Doubt}.
 */
final class Lineage {
  final List<Branch> branches;

  /** These hold whatever becomes of the kinds. */
  final List<Doubt> doubts = new ArrayList<>();

  /** These hold only if the target applies the kinds. */
  final List<Doubt> doubtsIfApplied = new ArrayList<>();

  /** The inputs that are no changes, and must stay as they are. */
  final List<LogicalPlan> joined = new ArrayList<>();

  /** What the query does, in words that are the same whenever and however it reads its tables. */
  final List<String> steps = new ArrayList<>();

  /** An aggregate that takes retractions for rows. */
  @Nullable Doubt blindAggregate;

  /** Whether one key's changes may leave the order in which they were read. */
  boolean reorders;

  /** Whether a micro-batch's result can depend on earlier ones. */
  boolean keepsState;

  /** The stream in whose {@code foreachBatch} function the query runs. */
  @Nullable RunningQuery stream;

  Lineage(LogicalPlan query) {
    branches = follow(query);
  }

  /** Whether the node gives its input's rows and columns, in whatever order. */
  static boolean passesRows(LogicalPlan node) {
    return keepsOrder(node)
        || node instanceof RepartitionOperation
        || node instanceof RebalancePartitions
        || node instanceof Sort;
  }

  private static boolean keepsOrder(LogicalPlan node) {
    return node instanceof SubqueryAlias
        || node instanceof View
        || node instanceof ResolvedHint
        || node instanceof CollectMetrics
        || node instanceof EventTimeWatermark;
  }

  private List<Branch> follow(LogicalPlan node) {
    Optional<Feed> feed = Feed.of(node);
    Optional<RunningQuery> running = RunningQuery.behind(node);
    if (feed.isPresent()) {
      return List.of(new Branch(feed.get()));
    } else if (running.isPresent()) {
      stream = running.get();
      return renamed(follow(stream.plan()), stream.plan(), node);
    } else if (node instanceof Join join) {
      return join(join);
    }
    List<List<Branch>> inputs = Scala.list(node.children()).stream().map(this::follow).toList();
    List<Branch> below = inputs.stream().flatMap(List::stream).toList();
    if (below.isEmpty()) {
      return below;
    }
    Scala.list(node.subqueries()).forEach(this::subquery);
    if (passesRows(node)) {
      reorders |= !keepsOrder(node);
    } else if (node instanceof Project project) {
      project(Scala.list(project.projectList()), project, below);
    } else if (node instanceof Filter filter) {
      filter(filter.condition(), below);
    } else if (node instanceof Generate generate) {
      derive(
          node,
          List.of((Expression) generate.generator()),
          Scala.list(generate.generatorOutput()),
          below);
      choose((Expression) generate.generator(), below);
    } else if (node instanceof Expand expand) {
      expand(expand, below);
    } else if (node instanceof Union union) {
      union(union, inputs);
    } else if (node instanceof Aggregate aggregate) {
      aggregate(aggregate, below);
    } else {
      unknown(node, below);
    }
    return below;
  }

  private void project(List<NamedExpression> columns, LogicalPlan node, List<Branch> below) {
    List<Expression> values = columns.stream().map(Expression.class::cast).toList();
    List<Expression> data = withoutDescriptions(values, below.get(0));
    List<Attribute> input = Scala.list(node.children().head().output());
    if (!data.equals(withoutDescriptions(input, below.get(0)))) {
      note(node.nodeName(), data);
    }
    below.forEach(branch -> branch.project(values, Scala.list(node.output())));
  }

  private static List<Expression> withoutDescriptions(
      List<? extends Expression> values, Branch branch) {
    return values.stream()
        .filter(value -> !(value instanceof Attribute) || branch.of(value).has(Mark.DATA))
        .map(Expression.class::cast)
        .toList();
  }

  private void filter(Expression condition, List<Branch> below) {
    if (condition instanceof And both) {
      filter(both.left(), below);
      filter(both.right(), below);
    } else {
      note("Filter", List.of(condition));
      choose(condition, below);
    }
  }

  /** An expression decides which rows there are. */
  private void choose(Expression choice, List<Branch> below) {
    for (Branch branch : below) {
      Origin origin = branch.of(choice);
      branch.selective |= origin.has(Mark.DATA) || choice instanceof Generator;
      branch.multiplies |= choice instanceof Generator;
      branch.choosesByKind |= origin.has(Mark.KIND);
      // A condition on the commit alone picks a range, as the options of a read do.
      if (origin.has(Mark.UNSTABLE) || (origin.has(Mark.COMMIT) && origin.has(Mark.DATA))) {
        doubts.add(Doubt.unstable(choice.sql()));
      } else if (origin.has(Mark.KIND) && !keepKinds(choice, branch)) {
        doubtsIfApplied.add(Doubt.mixedKindFilter(choice));
      }
    }
  }

  /** Whether the condition depends on the kind alone, and so could be tried on each. */
  private static boolean keepKinds(Expression condition, Branch branch) {
    for (RowKind kind : RowKind.values()) {
      Literal word = Literal.create(branch.feed.spelling().word(kind), DataTypes.StringType);
      Expression tried =
          replace(condition, column -> branch.isKind(branch.of(column)) ? word : column);
      if (!tried.foldable()) {
        return false;
      } else if (!Boolean.TRUE.equals(tried.eval(null))) {
        branch.kinds.remove(kind);
      }
    }
    return true;
  }

  private List<Branch> join(Join join) {
    JoinType type = join.joinType();
    boolean filters = type.equals(LeftSemi$.MODULE$) || type.equals(LeftAnti$.MODULE$);
    List<Branch> left = follow(join.left());
    // Changes that only pick rows of a table, as to compute those again, do not reach the target.
    List<Branch> right = filters && left.isEmpty() ? List.of() : follow(join.right());
    List<Branch> both = Stream.concat(left.stream(), right.stream()).toList();
    if (both.isEmpty()) {
      return both;
    }
    LogicalPlan other = left.isEmpty() ? join.left() : join.right();
    JoinType keepsChanges = left.isEmpty() ? RightOuter$.MODULE$ : LeftOuter$.MODULE$;
    if (other.isStreaming() || (!left.isEmpty() && !right.isEmpty())) {
      doubts.add(Doubt.join("with other changes, or with a stream"));
      keepsState |= other.isStreaming();
    } else if (type instanceof InnerLike || filters || type.equals(keepsChanges)) {
      joinWith(other);
    } else {
      doubts.add(Doubt.join("that keeps the unmatched rows of its other side"));
    }
    reorders = true;
    note(type.sql() + " Join", List.of());
    Scala.list(join.subqueries()).forEach(this::subquery);
    Scala.optional(join.condition()).ifPresent(condition -> filter(condition, both));
    for (Branch branch : both) {
      branch.selective = true;
      branch.multiplies |= !filters;
    }
    return both;
  }

  /** It may refer to the outer query, so only its tables can be read by themselves. */
  private void subquery(LogicalPlan plan) {
    reorders = true;
    for (LogicalPlan leaf : Scala.list(plan.collectLeaves())) {
      if (Feed.isIn(leaf)) {
        doubts.add(Doubt.join("with other changes, in a subquery"));
      } else {
        joinWith(leaf);
      }
    }
    Scala.list(plan.subqueries()).forEach(this::subquery);
  }

  private void joinWith(LogicalPlan other) {
    if (!other.deterministic() || other.containsPattern(TreePattern.CURRENT_LIKE())) {
      doubts.add(Doubt.unstable("the other side of a join"));
    } else {
      joined.add(other);
    }
  }

  private void expand(Expand expand, List<Branch> below) {
    List<Attribute> output = Scala.list(expand.output());
    for (Branch branch : below) {
      branch.selective = true;
      branch.multiplies = true;
      for (int i = 0; i < output.size(); i++) {
        int column = i;
        List<Expression> values =
            Scala.list(expand.projections()).stream().map(row -> row.apply(column)).toList();
        boolean copies = values.stream().distinct().count() == 1;
        branch.define(output.get(i), copies ? branch.of(values.get(0)) : mix(branch, values));
      }
    }
    note("Expand", Scala.list(expand.expressions()));
  }

  private void union(Union union, List<List<Branch>> inputs) {
    reorders = true;
    note("Union", List.of());
    for (int i = 0; i < inputs.size(); i++) {
      renamed(inputs.get(i), union.children().apply(i), union);
      if (inputs.get(i).isEmpty()) {
        doubts.add(Doubt.unionWithRows());
      }
    }
  }

  private void aggregate(Aggregate aggregate, List<Branch> below) {
    keepsState |= aggregate.isStreaming();
    List<Expression> groups = Scala.list(aggregate.groupingExpressions());
    List<Expression> functions = new ArrayList<>();
    Scala.list(aggregate.expressions()).forEach(value -> addFunctions(value, functions));
    for (Branch branch : below) {
      List<Expression> counting =
          functions.stream().filter(function -> countsRows(function, branch)).toList();
      boolean looks =
          branch.choosesByKind
              || mix(branch, groups).has(Mark.KIND)
              || (!counting.isEmpty()
                  && counting.stream().allMatch(function -> branch.of(function).has(Mark.KIND)));
      if (!looks) {
        blindAggregate = Doubt.blindToKind(branch.feed, "an aggregate in it");
      }
      branch.choosesByKind |= looks;
      branch.aggregate = aggregate;
    }
    note("Group", groups);
    project(Scala.list(aggregate.aggregateExpressions()), aggregate, below);
  }

  private static void addFunctions(Expression value, List<Expression> functions) {
    if (value instanceof AggregateExpression) {
      functions.add(value);
    } else {
      Scala.list(value.children()).forEach(child -> addFunctions(child, functions));
    }
  }

  /** Not a function that picks a group's name, or its latest commit. */
  private static boolean countsRows(Expression function, Branch branch) {
    AggregateFunction called = ((AggregateExpression) function).aggregateFunction();
    boolean picks = called instanceof First || called instanceof Last || called instanceof AnyValue;
    Origin origin = branch.of(function);
    return origin.has(Mark.KIND) || !(picks || origin.marks().equals(Set.of(Mark.COMMIT)));
  }

  private void unknown(LogicalPlan node, List<Branch> below) {
    doubts.add(Doubt.operator(node.nodeName()));
    reorders = true;
    keepsState |= node.isStreaming() && !SinkPlans.isStateless(node);
    List<Attribute> made =
        Scala.list(node.output()).stream()
            .filter(column -> !node.inputSet().contains(column))
            .toList();
    derive(node, Scala.list(node.references().toSeq()), made, below);
  }

  private void derive(
      LogicalPlan node, List<? extends Expression> from, List<Attribute> made, List<Branch> below) {
    note(node.nodeName(), List.copyOf(from));
    for (Branch branch : below) {
      Origin origin = mix(branch, from);
      made.forEach(column -> branch.define(column, origin));
    }
  }

  private static Origin mix(Branch branch, List<? extends Expression> values) {
    Set<Mark> marks = EnumSet.noneOf(Mark.class);
    values.forEach(value -> marks.addAll(branch.of(value).marks()));
    return Origin.of(marks);
  }

  private static List<Branch> renamed(List<Branch> branches, LogicalPlan from, LogicalPlan to) {
    branches.forEach(branch -> branch.project(Scala.list(from.output()), Scala.list(to.output())));
    return branches;
  }

  private void note(String operator, List<Expression> values) {
    steps.add(operator);
    for (Expression value : values) {
      Expression plain = value instanceof Alias alias ? alias.child() : value;
      // Ids differ from run to run, and the text of a subquery or a Python function has some.
      String text =
          replace(plain, column -> column.withQualifier(Scala.seq(List.of())))
              .sql()
              .replaceAll("#[0-9]+", "");
      steps.add(value instanceof Alias alias ? text + " AS " + alias.name() : text);
    }
  }

  private static Expression replace(Expression value, Function<Attribute, Expression> columns) {
    return value instanceof Attribute column
        ? columns.apply(column)
        : value.mapChildren(child -> replace(child, columns));
  }
}
