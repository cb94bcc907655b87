package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.FoldPlan.Action;
import dev.spillway.arrow.record.DecimalSums;
import java.util.function.Supplier;
import org.apache.paimon.CoreOptions;
import org.apache.paimon.mergetree.compact.aggregate.FieldAggregator;
import org.apache.paimon.mergetree.compact.aggregate.factory.FieldAggregatorFactory;
import org.apache.paimon.types.DataField;
import org.apache.paimon.types.DataType;

/** One column's aggregate function, for many keys at once. */
sealed interface Fold permits PickingFold, SumFold, BoxedFold {
  /** Appends a result for each of the plan's keys. {@code actions} stand in for the plan's own. */
  void apply(Column values, FoldPlan plan, Action[] actions, Column results);

  /** The function of this name, in columns where that gives exactly Paimon's results. */
  static Fold of(String function, DataField field, CoreOptions options, DecimalSums.Storage sums) {
    DataType type = PhysicalType.heldAs(field.type());
    Supplier<FieldAggregator> paimons =
        () -> FieldAggregatorFactory.create(field.type(), field.name(), function, options);
    boolean retracts = !options.fieldAggIgnoreRetract(field.name());
    if (function.equals("sum")
        && SumFold.takes(type, options.fieldSumAggFailOnOverflow(field.name()))) {
      return new SumFold(type, retracts, sums);
    }
    return PickingFold.Choice.of(function, type)
        .<Fold>map(choice -> new PickingFold(choice, type, retracts, paimons))
        .orElseGet(() -> new BoxedFold(type, paimons.get()));
  }
}
