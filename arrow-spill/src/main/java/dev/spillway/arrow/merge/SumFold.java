package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.PhysicalType;
import dev.spillway.arrow.merge.FoldPlan.Action;
import dev.spillway.arrow.record.DecimalSums;
import org.apache.paimon.types.DataType;
import org.apache.paimon.types.DataTypeFamily;
import org.apache.paimon.types.DataTypeRoot;
import org.apache.paimon.types.DecimalType;

/**
 * {@code sum}, of integers that wrap around, floating-point numbers, and decimals that fit a long.
 */
final class SumFold implements Fold {
  private final DataTypeRoot type;
  private final PhysicalType form;
  private final boolean retracts;
  private final DecimalSums.Storage storage;
  private final long decimalLimit;

  // The key's total so far, as a column holds it.
  private long total;
  private boolean isNull;

  SumFold(DataType type, boolean retracts, DecimalSums.Storage storage) {
    this.type = type.getTypeRoot();
    this.form = PhysicalType.of(type);
    this.retracts = retracts;
    this.storage = storage;
    this.decimalLimit = type instanceof DecimalType ? DecimalSums.limitOf(type) : 0;
  }

  static boolean takes(DataType type, boolean failsOnOverflow) {
    return type.is(DataTypeFamily.INTEGER_NUMERIC)
        ? !failsOnOverflow
        : PhysicalType.of(type) != PhysicalType.WIDE_DECIMAL;
  }

  @Override
  public void apply(Column column, FoldPlan plan, Action[] actions, Column results) {
    FixedColumn values = (FixedColumn) column;
    for (int key = 0, i = 0; key < plan.keys; key++) {
      isNull = true;
      for (int end = plan.ends[key]; i < end; i++) {
        boolean subtracts = actions[i] == Action.RETRACT;
        if (actions[i] != Action.SKIP && (retracts || !subtracts) && !values.isNull(plan.rows[i])) {
          add(values.valueAt(plan.rows[i]), subtracts);
        }
      }
      if (isNull || (type == DataTypeRoot.DECIMAL && !storage.holds(total))) {
        results.appendNull();
      } else {
        ((FixedColumn) results)
            .appendValue(
                type == DataTypeRoot.TINYINT
                    ? (byte) total
                    : type == DataTypeRoot.SMALLINT ? (short) total : total);
      }
    }
  }

  private void add(long value, boolean subtracts) {
    boolean first = isNull;
    isNull = false;
    if (form == PhysicalType.DOUBLE) {
      double number = subtracts ? -Double.longBitsToDouble(value) : Double.longBitsToDouble(value);
      total = Double.doubleToRawLongBits(first ? number : Double.longBitsToDouble(total) + number);
    } else if (form == PhysicalType.FLOAT) {
      float number =
          subtracts ? -Float.intBitsToFloat((int) value) : Float.intBitsToFloat((int) value);
      total = Float.floatToRawIntBits(first ? number : Float.intBitsToFloat((int) total) + number);
    } else {
      long before = first ? 0 : total;
      total = subtracts ? before - value : before + value;
      if (type == DataTypeRoot.DECIMAL) {
        // Paimon checks the precision only where it negates a value, or a long overflows.
        long overflow =
            subtracts ? (before ^ value) & (before ^ total) : (before ^ total) & (value ^ total);
        isNull =
            overflow < 0
                || (first && subtracts && (total >= decimalLimit || total <= -decimalLimit));
      }
    }
  }
}
