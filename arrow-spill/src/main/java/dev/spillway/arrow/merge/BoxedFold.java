package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.PaimonValues;
import dev.spillway.arrow.merge.FoldPlan.Action;
import org.apache.paimon.mergetree.compact.aggregate.FieldAggregator;
import org.apache.paimon.types.DataType;

/** Any other function: Paimon's own, which gets this column's values as objects. */
record BoxedFold(DataType type, FieldAggregator function) implements Fold {
  @Override
  public void apply(Column values, FoldPlan plan, Action[] actions, Column results) {
    for (int key = 0, i = 0; key < plan.keys; key++) {
      if (actions[i] == Action.COPY) {
        results.gather(values, plan.rows, i, i + 1);
        i++;
        continue;
      }
      function.reset();
      Object result = null;
      for (; i < plan.ends[key]; i++) {
        Object value = PaimonValues.get(values, type, plan.rows[i]);
        result =
            switch (actions[i]) {
              case ADD -> function.agg(result, value);
              case ADD_EARLIER -> function.aggReversed(result, value);
              case RETRACT -> function.retract(result, value);
              case COPY, SKIP -> result;
            };
      }
      PaimonValues.append(results, type, result);
    }
  }
}
