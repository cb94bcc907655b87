package dev.spillway.arrow.merge;

import java.util.Arrays;

/**
 * The records of some keys, key after key, and what each does to its key's result in some columns.
 */
final class FoldPlan {
  /** What one record does. */
  enum Action {
    /** It is its key's only record, and is the result as it is. */
    COPY,
    ADD,
    /** It is older than the result so far, by the columns' sequence group. */
    ADD_EARLIER,
    RETRACT,
    SKIP
  }

  int[] rows = new int[64];
  Action[] actions = new Action[64];

  /** Where each key's records end. */
  int[] ends = new int[64];

  int keys;
  int records;

  void add(int row, Action action) {
    if (records == rows.length) {
      rows = Arrays.copyOf(rows, 2 * records);
      actions = Arrays.copyOf(actions, 2 * records);
      ends = Arrays.copyOf(ends, 2 * records);
    }
    rows[records] = row;
    actions[records++] = action;
  }

  /** Ends a key that has at least one record. */
  void endKey() {
    ends[keys++] = records;
  }

  void clear() {
    keys = 0;
    records = 0;
  }
}
