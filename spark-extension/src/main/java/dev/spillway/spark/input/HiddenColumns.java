package dev.spillway.spark.input;

import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.RunningQuery;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;

/**
 * Brings each change's kind and version from the feed up to the write, where the query has left
 * them behind. The feed's offsets, and the number of Spark's sources, stay as they are.
 */
final class HiddenColumns {
  static final String KIND = "_spillway_kind";

  /** The kind again, where it only puts a commit's retractions before its new rows. */
  static final String ORDERING_KIND = "_spillway_ordering_kind";

  static final String VERSION = ChangeFeed.HIDDEN_VERSION;

  /** A plan whose output has the carried column. */
  private record Carried(LogicalPlan plan, Attribute column) {}

  private final String name;

  /** Spark takes equal leaves for one source, so they must stay equal. */
  private final Map<LogicalPlan, Optional<Carried>> leaves = new HashMap<>();

  private HiddenColumns(String name) {
    this.name = name;
  }

  /** The query with one of these as a last column. Empty if there is no way to bring it. */
  static Optional<LogicalPlan> add(LogicalPlan query, String name) {
    return new HiddenColumns(name)
        .carry(query)
        .map(carried -> withColumn(query, carried.plan(), carried.column(), name));
  }

  /** The same for a column that the query has under another name. */
  static LogicalPlan copy(LogicalPlan query, Attribute column, String name) {
    return withColumn(query, query, column, name);
  }

  /** Makes a query that is right only for inserts fail at any other change. */
  static LogicalPlan forInsertsOnly(LogicalPlan node) {
    Optional<Feed> feed = Feed.of(node);
    if (feed.isPresent()) {
      return onlyInserts(node, columnOf(node, feed.get().kindColumn()), feed.get());
    } else if (RunningQuery.behind(node).isPresent()) {
      return inBatch(node, false)
          .map(kind -> onlyInserts(node, kind, new Lineage(node).branches.get(0).feed))
          .orElse(node);
    }
    return node.mapChildren(HiddenColumns::forInsertsOnly);
  }

  private static LogicalPlan onlyInserts(LogicalPlan leaf, Attribute kind, Feed feed) {
    Literal insert = Literal.create(feed.spelling().word(RowKind.INSERT), DataTypes.StringType);
    Expression error = Catalyst.raise(InputErrors.notOnlyInserts(feed), DataTypes.BooleanType);
    return new Filter(new If(new EqualTo(kind, insert), Literal.TrueLiteral(), error), leaf);
  }

  private Optional<Carried> carry(LogicalPlan node) {
    Optional<Feed> feed = Feed.of(node);
    if (feed.isPresent()) {
      return leaves.computeIfAbsent(node, unused -> from(feed.get()));
    } else if (RunningQuery.behind(node).isPresent()) {
      return inBatch(node, name.equals(VERSION)).map(column -> new Carried(node, column));
    }
    List<LogicalPlan> children = new ArrayList<>(Scala.list(node.children()));
    if (node instanceof Union) {
      List<LogicalPlan> inputs =
          children.stream()
              .flatMap(
                  child ->
                      carry(child)
                          .map(it -> withColumn(child, it.plan(), it.column(), name))
                          .stream())
              .toList();
      return Optional.of(inputs)
          .filter(all -> all.size() == children.size())
          .map(all -> node.withNewChildren(Scala.seq(all)))
          .map(union -> new Carried(union, union.output().last()));
    }
    List<LogicalPlan> fed = children.stream().filter(Feed::isIn).toList();
    if (fed.size() != 1) {
      return Optional.empty();
    }
    return carry(fed.get(0))
        .flatMap(
            below -> {
              children.set(children.indexOf(fed.get(0)), below.plan());
              return above(node, children, below.column())
                  .map(plan -> new Carried(plan, below.column()));
            })
        .filter(carried -> carried.plan().outputSet().contains(carried.column()));
  }

  /** One more column would change what any other node stores, or which rows it takes for equal. */
  private static Optional<LogicalPlan> above(
      LogicalPlan node, List<LogicalPlan> children, Attribute column) {
    boolean has = node.outputSet().contains(column);
    if (node instanceof Project project && !has) {
      return Optional.of(Catalyst.project(plus(project.projectList(), column), children.get(0)));
    } else if (node instanceof Expand expand && !has) {
      var rows =
          Scala.list(expand.projections()).stream()
              .map(row -> Scala.seq(plus(row, column)))
              .toList();
      return Optional.of(
          new Expand(Scala.seq(rows), Scala.seq(plus(expand.output(), column)), children.get(0)));
    }
    boolean passes =
        Lineage.passesRows(node)
            || node instanceof Project
            || node instanceof Expand
            || node instanceof Filter
            || node instanceof Generate
            || (node instanceof Join
                && children.stream().filter(LogicalPlan::isStreaming).count() < 2);
    return passes ? Optional.of(node.withNewChildren(Scala.seq(children))) : Optional.empty();
  }

  /** The rows that a {@code foreachBatch} function gets have only what its stream kept. */
  private static Optional<Attribute> inBatch(LogicalPlan batch, boolean version) {
    List<Branch> branches = new Lineage(batch).branches;
    return Scala.list(batch.output()).stream()
        .filter(
            column -> !branches.isEmpty() && branches.stream().allMatch(it -> it.aggregate == null))
        .filter(
            column ->
                branches.stream()
                    .allMatch(
                        it -> version ? it.isVersion(it.of(column)) : it.isKind(it.of(column))))
        .findFirst();
  }

  private Optional<Carried> from(Feed feed) {
    LogicalPlan leaf = feed.leaf();
    if (!name.equals(VERSION)) {
      return Optional.of(new Carried(leaf, columnOf(leaf, feed.kindColumn())));
    } else if (feed.isVersion(ChangeInput.VERSION)) {
      return Optional.of(new Carried(leaf, columnOf(leaf, ChangeInput.VERSION)));
    } else if (feed.changes() == null) {
      return Optional.empty();
    }
    AttributeReference version =
        DataTypeUtils.toAttribute(
            new StructField(VERSION, DataTypes.LongType, false, Metadata.empty()));
    ChangeFeed versioned = feed.changes().withVersion();
    LogicalPlan wider =
        leaf instanceof StreamingRelationV2 stream
            ? PlanCopies.withTable(stream, versioned, Scala.seq(plus(stream.output(), version)))
            : PlanCopies.withTable(
                (DataSourceV2Relation) leaf,
                versioned,
                Scala.seq(plus(((DataSourceV2Relation) leaf).output(), version)));
    return Optional.of(new Carried(wider, version));
  }

  private static LogicalPlan withColumn(
      LogicalPlan original, LogicalPlan plan, Attribute column, String name) {
    List<NamedExpression> columns = new ArrayList<>(Scala.list(original.output()));
    columns.add(Catalyst.alias(column, name));
    return Catalyst.project(columns, plan);
  }

  private static Attribute columnOf(LogicalPlan leaf, String name) {
    return Scala.list(leaf.output()).stream()
        .filter(it -> it.name().equals(name))
        .findFirst()
        .orElseThrow();
  }

  private static <T> List<T> plus(scala.collection.Seq<T> items, T last) {
    List<T> all = new ArrayList<>(Scala.list(items));
    all.add(last);
    return all;
  }
}
