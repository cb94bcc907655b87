package dev.spillway.spark.write.rowlevel;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;

import dev.spillway.arrow.route.InputLayout;
import dev.spillway.spark.shim.Scala;
import java.util.List;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.CoreOptions.MergeEngine;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.types.RowKind;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.PaimonUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.catalyst.util.QuotingUtils;

/**
 * A MERGE that does not match on the primary key alone can insert a key whose old row it also
 * changes or deletes. The inserted row must be the one that stays.
 */
record KeyClashes(SparkSession session, MergePlan merge) {
  boolean arePossible() {
    var command = merge.command();
    return (command.matchedActions().nonEmpty() || merge.changesUnmatchedRows())
        && !Scala.list(command.notMatchedActions()).stream().allMatch(this::insertsNewKeys);
  }

  /**
   * Whether a deletion could outlast an insert, or the old row's values show through it.
   *
   * @param ordered whether the writer applies a key's insert after its other changes
   */
  boolean canLoseInsert(boolean ordered) {
    CoreOptions options = options();
    return merge.deletes()
        && !options.ignoreDelete()
        && (!ordered || mergesColumns() || !options.sequenceField().isEmpty())
        && arePossible();
  }

  /** Runs the query, and fails if that happens to a key. */
  void refuse(LogicalPlan changes, boolean ordered) {
    FileStoreTable table = merge.command().table();
    List<String> fields = options().sequenceField();
    Column sequence = fields.isEmpty() ? lit(0) : struct(columns(fields));
    Column deleted = max(when(is(RowKind.DELETE), sequence));
    Column inserts = when(is(RowKind.INSERT), sequence);
    Column lost;
    String cause;
    if (mergesColumns()) {
      lost = deleted.isNotNull().and(max(inserts).isNotNull());
      cause = "under 'partial-update' the new row would get the old one's values for its nulls";
    } else {
      boolean ascending = options().sequenceFieldSortOrderIsAscending();
      Column inserted = ascending ? max(inserts) : min(inserts);
      lost = ascending ? inserted.lt(deleted) : inserted.gt(deleted);
      lost = ordered ? lost : lost.or(inserted.equalTo(deleted));
      cause =
          fields.isEmpty()
              ? "Paimon's own writer could apply the deletion last"
              : "by 'sequence.field' the deletion would come last";
    }
    List<Row> keys =
        PaimonUtils.createDataset(session, changes)
            .groupBy(struct(columns(table.primaryKeys())).as("key"))
            .agg(lost.as("lost"))
            .where(col("lost"))
            .takeAsList(1);
    if (!keys.isEmpty()) {
      throw RowLevelErrors.deletedAndInserted(table.fullName(), keys.get(0).get(0), cause);
    }
  }

  /** Whether a stored row with the inserted key would have matched. */
  private boolean insertsNewKeys(MergeAction insert) {
    var command = merge.command();
    return Scala.list(command.splitConjunctivePredicates(command.mergeCondition())).stream()
        .allMatch(
            part ->
                part instanceof EqualTo equal
                    && (isKeyOf(insert, equal.left(), equal.right())
                        || isKeyOf(insert, equal.right(), equal.left())));
  }

  private boolean isKeyOf(MergeAction insert, Expression column, Expression value) {
    FileStoreTable table = merge.command().table();
    for (String key : table.primaryKeys()) {
      int index = table.rowType().getFieldIndex(key);
      if (merge.oldValues().get(index).semanticEquals(column)) {
        Expression inserted = merge.values(insert).get(index);
        return value.semanticEquals(
            inserted instanceof AssertNotNull checked ? checked.child() : inserted);
      }
    }
    return false;
  }

  private boolean mergesColumns() {
    return options().mergeEngine() == MergeEngine.PARTIAL_UPDATE;
  }

  private CoreOptions options() {
    return merge.command().table().coreOptions();
  }

  private static Column is(RowKind kind) {
    return col(InputLayout.KIND).equalTo(kind.toByteValue());
  }

  private static Column[] columns(List<String> names) {
    return names.stream()
        .map(name -> col(QuotingUtils.quoteIdentifier(name)))
        .toArray(Column[]::new);
  }
}
