package dev.spillway.spark.write.rowlevel;

import dev.spillway.spark.shim.Catalyst;
import java.io.Serializable;
import java.util.stream.Stream;
import org.apache.paimon.types.RowKind;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.DeleteAction;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.InsertAction;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeAction;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;

/** Counts a statement's changes as they pass through its queries. Generated code calls it. */
public final class RowCounts implements Serializable {
  /** The kind of a row that is only carried over. */
  static final Expression UNCHANGED = new Literal((byte) -1, DataTypes.ByteType);

  private static final long serialVersionUID = 1L;

  /** Each is at the index of its kind's byte value. */
  private final LongAccumulator[] byKind = new LongAccumulator[RowKind.values().length];

  private boolean deletedUncounted;

  RowCounts(SparkContext context) {
    for (int kind = 0; kind < byKind.length; kind++) {
      byKind[kind] = context.longAccumulator();
    }
  }

  static Expression literal(RowKind kind) {
    return new Literal(kind.toByteValue(), DataTypes.ByteType);
  }

  static RowKind kindOf(MergeAction action) {
    if (action instanceof DeleteAction) {
      return RowKind.DELETE;
    }
    return action instanceof InsertAction ? RowKind.INSERT : RowKind.UPDATE_AFTER;
  }

  /** The same rows. Whoever runs the plan must do so once. */
  LogicalPlan counting(Expression kind, LogicalPlan rows) {
    return new Filter(counting(kind), rows);
  }

  /** A condition that counts a row, and is true. */
  Expression counting(Expression kind) {
    return Catalyst.test(this, "count", kind);
  }

  public boolean count(byte kind) {
    if (kind >= 0) {
      byKind[kind].add(1L);
    }
    return true;
  }

  void add(RowKind kind, long rows) {
    byKind[kind.toByteValue()].add(rows);
  }

  long of(RowKind kind) {
    return byKind[kind.toByteValue()].sum();
  }

  void reset() {
    Stream.of(byKind).forEach(LongAccumulator::reset);
    deletedUncounted = false;
  }

  void markDeletedUncounted() {
    deletedUncounted = true;
  }

  boolean areDeletedUncounted() {
    return deletedUncounted;
  }

  @Override
  public String toString() {
    return "rowCounts";
  }
}
