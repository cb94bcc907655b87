package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.settings.Settings;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.Scala;
import java.util.List;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.SparkTypeUtils;
import org.apache.paimon.spark.catalyst.analysis.PaimonRelation;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.ApplyCharTypePadding$;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * Spark pads a table's CHAR columns by a projection with new attributes. Paimon's analysis keeps
 * those and drops the projection. So a MERGE's source is padded before Paimon sees it, and a target
 * is left for {@link CharColumns} to pad.
 */
public final class PrepareCharColumns extends Rule<LogicalPlan> {
  private final SparkSession session;

  private PrepareCharColumns(SparkSession session) {
    this.session = session;
  }

  public static void inject(SparkSessionExtensions extensions) {
    extensions.injectHintResolutionRule(session -> new HoldSource());
    extensions.injectResolutionRule(PrepareCharColumns::new);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof WithCTE) {
      return plan.mapChildren(this::apply);
    } else if (plan instanceof MergeIntoTable merge
        && merge.sourceTable() instanceof Held source
        && merge.targetTable().resolved()
        && source.child.resolved()) {
      boolean paimon = PaimonRelation.isPaimonTable(merge.targetTable());
      leaveUnpadded(merge.targetTable());
      return withSource(
          merge, paimon ? ApplyCharTypePadding$.MODULE$.apply(source.child) : source.child);
    } else if (plan.resolved()
        && (plan instanceof DeleteFromTable
            || plan instanceof UpdateTable
            || plan instanceof MergeIntoTable)) {
      leaveUnpadded(plan.children().head());
    }
    return plan;
  }

  private void leaveUnpadded(LogicalPlan target) {
    if (target instanceof SubqueryAlias alias) {
      leaveUnpadded(alias.child());
    } else if (target instanceof DataSourceV2Relation relation
        && relation.table() instanceof SparkTable paimon
        && SparkTypeUtils.containsCharType(paimon.getTable().rowType())
        && Settings.of(session).write()) {
      Catalyst.endAnalysisOf(relation);
    }
  }

  private static LogicalPlan withSource(MergeIntoTable merge, LogicalPlan source) {
    return merge.withNewChildren(Scala.seq(List.of(merge.targetTable(), source)));
  }

  /** Paimon's rule may come first, and would act as soon as both sides are resolved. */
  private static final class HoldSource extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      if (plan instanceof WithCTE) {
        return plan.mapChildren(this::apply);
      }
      return plan instanceof MergeIntoTable merge
              && !merge.resolved()
              && !(merge.sourceTable() instanceof Held)
          ? withSource(merge, new Held(merge.sourceTable()))
          : plan;
    }
  }

  /** A plan that counts as unresolved. Public, because Catalyst copies nodes by reflection. */
  public static final class Held extends LogicalPlan {
    private final LogicalPlan child;

    public Held(LogicalPlan child) {
      this.child = child;
    }

    @Override
    public boolean resolved() {
      return false;
    }

    @Override
    public Seq<Attribute> output() {
      return child.output();
    }

    @Override
    public Seq<LogicalPlan> children() {
      return Scala.seqOf(child);
    }

    @Override
    public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
      return new Held(children.head());
    }

    @Override
    public int productArity() {
      return 1;
    }

    @Override
    public Object productElement(int index) {
      return child;
    }

    @Override
    public boolean canEqual(Object other) {
      return other instanceof Held;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Held held && child.equals(held.child);
    }

    @Override
    public int hashCode() {
      return child.hashCode();
    }
  }
}
