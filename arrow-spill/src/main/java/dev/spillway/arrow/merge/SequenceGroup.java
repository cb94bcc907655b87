package dev.spillway.arrow.merge;

import dev.spillway.arrow.bytes.GrowableBytes;
import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.merge.FoldPlan.Action;
import dev.spillway.arrow.record.OrderedBytes;
import java.util.Arrays;
import java.util.List;
import org.apache.paimon.types.RowType;

/**
 * Columns of a {@code partial-update} table whose records count in the order of their own fields.
 */
final class SequenceGroup {
  private final List<Integer> fields;
  private final OrderedBytes order;
  private GrowableBytes newest = new GrowableBytes();
  private GrowableBytes next = new GrowableBytes();
  private Action[] actions = new Action[0];

  /** {@code fields} are the columns of the type that order the group. */
  SequenceGroup(RowType type, List<Integer> fields) {
    OrderedBytes bytes = new OrderedBytes();
    for (int field : fields) {
      bytes = bytes.then(field, type.getTypeAt(field).nullable(), false);
    }
    this.fields = fields;
    this.order = bytes;
  }

  /** What each record of the last {@link #judge} does to the group's columns. */
  Action[] actions() {
    return actions;
  }

  /** The plan has no retraction. */
  void judge(Batch values, FoldPlan plan) {
    actions = actions.length < plan.records ? new Action[plan.rows.length] : actions;
    for (int key = 0, i = 0; key < plan.keys; key++) {
      newest.clear();
      for (; i < plan.ends[key]; i++) {
        actions[i] = plan.actions[i] == Action.COPY ? Action.COPY : judge(values, plan.rows[i]);
      }
    }
  }

  private Action judge(Batch values, int row) {
    boolean empty = true;
    for (int i = 0; i < fields.size(); i++) {
      empty &= values.column(fields.get(i)).isNull(row);
    }
    if (empty) {
      return Action.SKIP;
    }
    next.clear();
    order.write(values, row, next);
    if (Arrays.compareUnsigned(next.array(), 0, next.size(), newest.array(), 0, newest.size())
        < 0) {
      return Action.ADD_EARLIER;
    }
    GrowableBytes spare = newest;
    newest = next;
    next = spare;
    return Action.ADD;
  }
}
