package dev.spillway.spark.sink;

import dev.spillway.spark.input.ChangeInput;
import dev.spillway.spark.input.ChangeInput.Spelling;
import dev.spillway.spark.input.ColumnNames;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.table.system.AuditLogTable;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructField;

/**
 * Brings each change's version from the source up to the sink, where the query has left it behind
 * or its spelling has none. Without it, a target with another key than the source's could get a
 * key's changes from several tasks, in any order.
 */
final class HiddenVersion {
  private HiddenVersion() {}

  /** A plan whose output has {@code version}. */
  private record Versioned(LogicalPlan plan, AttributeReference version) {}

  /** The query with the version as one more column, or as it is if there is no way to that. */
  static LogicalPlan addTo(LogicalPlan query) {
    return versioned(query).map(Versioned::plan).orElse(query);
  }

  /** Whether the query passes on a table's own column of that name, which orders nothing. */
  static boolean isTakenByData(LogicalPlan query) {
    return Scala.list(query.collectLeaves()).stream()
        .filter(leaf -> leaf instanceof StreamingRelationV2 source && isChangelog(source))
        .flatMap(leaf -> Scala.list(leaf.output()).stream())
        .filter(query.outputSet()::contains)
        .anyMatch(column -> new ColumnNames(List.of(column.name())).has(ChangeInput.VERSION));
  }

  private static boolean isChangelog(StreamingRelationV2 source) {
    return source.table() instanceof SparkTable paimon
        ? paimon.getTable() instanceof AuditLogTable
        : source.table() instanceof VersionedChanges
            && !ColumnNames.of(source.schema()).has(Spelling.CHANGE_FEED.column);
  }

  private static Optional<Versioned> versioned(LogicalPlan node) {
    if (node instanceof StreamingRelationV2 source) {
      return ofSource(source);
    }
    List<LogicalPlan> children = Scala.list(node.children());
    List<LogicalPlan> streams = children.stream().filter(LogicalPlan::isStreaming).toList();
    if (streams.size() != 1 || !keepsNoState(node)) {
      return Optional.empty();
    }
    return versioned(streams.get(0))
        .map(
            below -> {
              if (node instanceof Project project) {
                List<NamedExpression> columns = new ArrayList<>(Scala.list(project.projectList()));
                if (!project.outputSet().contains(below.version())) {
                  columns.add(below.version());
                }
                return new Versioned(
                    new Project(Scala.seq(columns), below.plan()), below.version());
              }
              return new Versioned(
                  node.mapChildren(child -> child.isStreaming() ? below.plan() : child),
                  below.version());
            })
        .filter(above -> above.plan().outputSet().contains(above.version()));
  }

  private static Optional<Versioned> ofSource(StreamingRelationV2 source) {
    if (!(source.table() instanceof VersionedChanges changes)) {
      return Optional.empty();
    }
    List<AttributeReference> output = new ArrayList<>(Scala.list(source.output()));
    Optional<Table> extended = changes.withCommitVersion();
    if (extended.isEmpty()) {
      // The change feed has the column already.
      return output.stream()
          .filter(column -> column.name().equals(ChangeInput.VERSION))
          .filter(column -> ColumnNames.of(source.schema()).has(Spelling.CHANGE_FEED.column))
          .findFirst()
          .map(version -> new Versioned(source, version));
    }
    AttributeReference version =
        DataTypeUtils.toAttribute(
            new StructField(ChangeInput.VERSION, DataTypes.LongType, false, Metadata.empty()));
    output.add(version);
    return Optional.of(
        new Versioned(PlanCopies.withTable(source, extended.get(), Scala.seq(output)), version));
  }

  /** A column more would change what a stateful node stores, or which rows it takes for equal. */
  private static boolean keepsNoState(LogicalPlan node) {
    return node instanceof Project
        || node instanceof Filter
        || node instanceof SubqueryAlias
        || node instanceof View
        || node instanceof Join
        || node instanceof Generate
        || node instanceof RepartitionOperation;
  }
}
