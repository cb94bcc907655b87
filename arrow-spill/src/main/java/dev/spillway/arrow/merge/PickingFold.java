package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.FloatOrder;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.FoldPlan.Action;
import java.util.EnumSet;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.paimon.mergetree.compact.aggregate.FieldAggregator;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;

/** A function whose result is one of its inputs, or null. It works on row numbers alone. */
final class PickingFold implements Fold {
  private static final int NULL = -1;

  /** Which of two values stays. */
  enum Choice {
    KEY,
    LAST,
    LAST_NON_NULL,
    FIRST,
    FIRST_NON_NULL,
    LEAST,
    GREATEST;

    static Optional<Choice> of(String function, DataType type) {
      boolean ordered =
          type.is(DataTypeFamily.CHARACTER_STRING)
              || EnumSet.of(
                      PhysicalType.INT, PhysicalType.LONG, PhysicalType.FLOAT, PhysicalType.DOUBLE)
                  .contains(PhysicalType.of(type));
      return Optional.ofNullable(
          switch (function) {
            case "primary-key" -> KEY;
            case "last_value" -> LAST;
            case "last_non_null_value" -> LAST_NON_NULL;
            case "first_value" -> FIRST;
            case "first_non_null_value" -> FIRST_NON_NULL;
            case "bool_and" -> LEAST;
            case "bool_or" -> GREATEST;
            case "min" -> ordered ? LEAST : null;
            case "max" -> ordered ? GREATEST : null;
            default -> null;
          });
    }
  }

  private final Choice choice;
  private final PhysicalType form;
  private final boolean retracts;
  private final Supplier<FieldAggregator> paimons;
  private int[] picked = new int[0];

  /** Whether the key has had its first value. */
  private boolean started;

  PickingFold(Choice choice, DataType type, boolean retracts, Supplier<FieldAggregator> paimons) {
    this.choice = choice;
    this.form = PhysicalType.of(type);
    this.retracts = retracts;
    this.paimons = paimons;
  }

  @Override
  public void apply(Column values, FoldPlan plan, Action[] actions, Column results) {
    picked = picked.length < plan.keys ? new int[plan.ends.length] : picked;
    int gathered = 0;
    for (int key = 0, i = 0; key < plan.keys; key++) {
      int result = NULL;
      int aNull = NULL;
      started = false;
      for (int end = plan.ends[key]; i < end; i++) {
        int value = plan.rows[i];
        if (values.isNull(value)) {
          aNull = value;
          value = NULL;
        }
        Action action = actions[i];
        if (action == Action.ADD) {
          result = add(values, result, value);
        } else if (action == Action.COPY) {
          result = value;
        } else if (action == Action.ADD_EARLIER) {
          result = add(values, value, result);
        } else if (action == Action.RETRACT && retracts) {
          result = retract(result, value);
        }
      }
      picked[key] = result == NULL ? aNull : result;
      if (picked[key] == NULL) {
        results.gather(values, picked, gathered, key);
        results.appendNull();
        gathered = key + 1;
      }
    }
    results.gather(values, picked, gathered, plan.keys);
  }

  private int add(Column values, int earlier, int later) {
    return switch (choice) {
      case KEY, LAST -> later;
      case LAST_NON_NULL -> later == NULL ? earlier : later;
      case FIRST, FIRST_NON_NULL -> {
        boolean first = !started && (later != NULL || choice == Choice.FIRST);
        started |= first;
        yield first ? later : earlier;
      }
      case LEAST, GREATEST -> {
        if (earlier == NULL || later == NULL) {
          yield Math.max(earlier, later);
        }
        yield isLess(values, earlier, later) == (choice == Choice.LEAST) ? earlier : later;
      }
    };
  }

  private int retract(int result, int value) {
    return switch (choice) {
      case KEY -> value;
      case LAST -> NULL;
      case LAST_NON_NULL -> value == NULL ? result : NULL;
      case FIRST, FIRST_NON_NULL, LEAST, GREATEST -> {
        // Paimon's function has the error for this, with the option that avoids it.
        paimons.get().retract(null, null);
        throw new IllegalStateException("Paimon now retracts under " + choice);
      }
    };
  }

  private boolean isLess(Column values, int first, int second) {
    if (values instanceof BytesColumn text) {
      return text.compare(first, text, second, Integer.MAX_VALUE) < 0;
    }
    FixedColumn numbers = (FixedColumn) values;
    if (form == PhysicalType.DOUBLE) {
      return FloatOrder.ofDouble(numbers.longAt(first))
          < FloatOrder.ofDouble(numbers.longAt(second));
    } else if (form == PhysicalType.FLOAT) {
      return FloatOrder.ofFloat(numbers.intAt(first)) < FloatOrder.ofFloat(numbers.intAt(second));
    }
    return numbers.valueAt(first) < numbers.valueAt(second);
  }
}
