package dev.spillway.spark.input;

import dev.spillway.spark.input.Origin.Mark;
import dev.spillway.spark.shim.Scala;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.jspecify.annotations.Nullable;

/** The way of one feed's rows through a query, so far. A union has one for each of its inputs. */
final class Branch {
  final Feed feed;

  /** The kinds of change that get through. */
  final Set<RowKind> kinds;

  /** Whether the kind decides which rows there are. */
  boolean choosesByKind;

  /** Whether an update can make a row come or go. */
  boolean selective;

  /** Whether a row can become several. */
  boolean multiplies;

  /** The last aggregate that the rows went through. */
  @Nullable LogicalPlan aggregate;

  private Map<ExprId, Origin> columns = new HashMap<>();

  Branch(Feed feed) {
    this.feed = feed;
    this.kinds = feed.kinds();
    for (Attribute column : Scala.list(feed.leaf().output())) {
      String name = column.name();
      Mark mark = Mark.DATA;
      if (name.equals(feed.kindColumn())) {
        mark = Mark.KIND;
      } else if (feed.isVersion(name) || feed.isTime(name)) {
        mark = Mark.COMMIT;
      }
      columns.put(column.exprId(), new Origin(Set.of(mark), name, null));
    }
  }

  Origin of(Expression value) {
    if (value instanceof Attribute column) {
      return columns.getOrDefault(column.exprId(), Origin.DATA);
    } else if (value instanceof Alias alias) {
      return of(alias.child());
    } else if (value instanceof Cast cast
        && of(cast.child()).copyOf() != null
        && Cast.canUpCast(cast.child().dataType(), cast.dataType())) {
      return of(cast.child());
    }
    Set<Mark> marks = EnumSet.noneOf(Mark.class);
    Scala.list(value.references().toSeq()).forEach(column -> marks.addAll(of(column).marks()));
    if (!value.deterministic() || value.containsPattern(TreePattern.CURRENT_LIKE())) {
      marks.add(Mark.UNSTABLE);
    }
    return new Origin(marks, null, marks.isEmpty() ? constantOf(value) : null);
  }

  void define(Attribute column, Origin origin) {
    columns.put(column.exprId(), origin);
  }

  /** The node's output is these values, in order. */
  void project(List<? extends Expression> values, List<Attribute> output) {
    Map<ExprId, Origin> projected = new HashMap<>();
    for (int i = 0; i < output.size(); i++) {
      projected.put(output.get(i).exprId(), of(values.get(i)));
    }
    columns = projected;
  }

  boolean isKind(Origin origin) {
    return feed.kindColumn().equals(origin.copyOf());
  }

  boolean isVersion(Origin origin) {
    return origin.copyOf() != null && feed.isVersion(origin.copyOf());
  }

  /** A literal, also under the casts that a union adds. */
  private @Nullable Literal constantOf(Expression value) {
    if (value instanceof Cast cast) {
      Literal inner = of(cast.child()).constant();
      return inner == null
          ? null
          : new Literal(cast.withNewChildInternal(inner).eval(null), cast.dataType());
    }
    return value instanceof Literal literal ? literal : null;
  }
}
