package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.input.TableColumns;
import dev.spillway.spark.shim.Catalyst;
import dev.spillway.spark.shim.PlanCopies;
import dev.spillway.spark.shim.Scala;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.paimon.spark.SparkTable;
import org.apache.paimon.spark.commands.DeleteFromPaimonTableCommand;
import org.apache.paimon.spark.commands.MergeIntoPaimonTable;
import org.apache.paimon.spark.commands.UpdatePaimonTableCommand;
import org.apache.paimon.table.FileStoreTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.plans.logical.Assignment;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.InsertAction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.catalyst.plans.logical.UpdateAction;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;
import scala.Tuple2;
import scala.collection.immutable.Seq;

/**
 * Restates one of Paimon's commands so that its result is right, whichever writer then runs it. The
 * target is read past Spark's cache and with padded CHAR values, only inserted rows get defaults,
 * and an update keeps its row's key.
 */
final class Corrections {
  private final FileStoreTable table;
  private final DataSourceV2Relation relation;
  private final CharColumns chars;
  private final ColumnDefaults defaults;

  private Corrections(RowLevelStatement statement) {
    table = statement.table();
    relation = statement.relation();
    chars = new CharColumns(relation);
    defaults = new ColumnDefaults(table);
  }

  static LogicalPlan of(RowLevelStatement statement) {
    return new Corrections(statement).apply(statement.plan());
  }

  private LogicalPlan apply(LogicalPlan command) {
    DataSourceV2Relation target =
        PlanCopies.withColumns(
            relation, chars.asStored(), relation.identifier().map(Uncached::new));
    FileStoreTable written = TableColumns.withoutDefaults(defaults.table());
    if (command instanceof DeleteFromPaimonTableCommand delete) {
      return new DeleteFromPaimonTableCommand(
          target, Rows.withoutKindField(written), chars.read(delete.condition()));
    } else if (command instanceof UpdatePaimonTableCommand update) {
      return new UpdatePaimonTableCommand(
          target, written, chars.read(update.condition()), values(update.alignedExpressions()));
    }
    var merge = (MergeIntoPaimonTable) command;
    return new MergeIntoPaimonTable(
        SparkTable.of(written),
        target,
        merge.sourceTable(),
        chars.read(merge.mergeCondition()),
        actions(merge.matchedActions()),
        actions(merge.notMatchedActions()),
        actions(merge.notMatchedBySourceActions()));
  }

  private Seq<Tuple2<Expression, Attribute>> values(Seq<Tuple2<Expression, Attribute>> row) {
    return Scala.seq(
        IntStream.range(0, row.size())
            .mapToObj(i -> new Tuple2<>(updated(i, row.apply(i)._1()), row.apply(i)._2()))
            .toList());
  }

  private Seq<MergeAction> actions(Seq<MergeAction> actions) {
    return Scala.seq(Scala.list(actions).stream().map(this::action).toList());
  }

  private MergeAction action(MergeAction action) {
    Option<Expression> condition = action.condition().map(chars::read);
    if (action instanceof UpdateAction update) {
      return Catalyst.update(condition, assigned(update.assignments(), this::updated));
    } else if (action instanceof InsertAction insert) {
      return new InsertAction(condition, assigned(insert.assignments(), defaults::orDefault));
    }
    return new DeleteAction(condition);
  }

  private static Seq<Assignment> assigned(
      Seq<Assignment> row, BiFunction<Integer, Expression, Expression> value) {
    return Scala.seq(
        IntStream.range(0, row.size())
            .mapToObj(i -> new Assignment(row.apply(i).key(), value.apply(i, row.apply(i).value())))
            .toList());
  }

  /** Under another key, the new row would stand beside the old one. */
  private Expression updated(int column, Expression value) {
    Attribute old = relation.output().apply(column);
    if (value.semanticEquals(old)) {
      return old;
    } else if (!table.primaryKeys().contains(old.name())) {
      return chars.read(value);
    }
    return new If(
        new EqualNullSafe(chars.read(value), CharColumns.padded(old)),
        old,
        Catalyst.raise(RowLevelErrors.changedKey(table.fullName(), old.name()), old.dataType()));
  }

  /** The same name, but not equal to it, so that no cached plan is taken for the table. */
  private record Uncached(Identifier identifier) implements Identifier {
    @Override
    public String[] namespace() {
      return identifier.namespace();
    }

    @Override
    public String name() {
      return identifier.name();
    }

    @Override
    public String toString() {
      return identifier.toString();
    }
  }
}
