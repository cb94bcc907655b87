package dev.spillway.arrow.merge;

import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.record.RecordLayout;
import dev.spillway.arrow.record.ValueEquality;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The changes between two states of a primary-key table, in key order. Each key's records are
 * merged once for either side, and whole rows are compared.
 */
public final class KeyedDiff implements Diff {
  private static final int NONE = KeyReducer.NONE;
  private static final int SIDE_BITS = 2;

  /** The states in which a run's records are there. */
  public enum Side {
    BEFORE(1),
    AFTER(2),
    BOTH(3);

    private final int bits;

    Side(int bits) {
      this.bits = bits;
    }

    /** Records merge only with those of the same bucket, which the caller numbers from 0. */
    public int origin(int bucket) {
      return bucket << SIDE_BITS | bits;
    }
  }

  /** What a state must not hold. */
  public interface Conflicts {
    /** Is told of a key with several records in a bucket, and throws if that cannot be. */
    void onSeveralRecords();

    RuntimeException keyInTwoBuckets();
  }

  private final RecordLayout layout;
  private final KeyGroups groups;
  private final @Nullable KeyLookup shared;
  private final KeyReducer reducer;
  private final Conflicts conflicts;
  private final ValueEquality equality;

  // The visible rows of each key whose two sides are not the same record.
  private int[] before = new int[0];
  private int[] after = new int[0];

  // Those of them that have both.
  private int[] olds = new int[0];
  private int[] news = new int[0];
  private boolean[] differs = new boolean[0];

  private int[] live = new int[0];

  KeyedDiff(
      RecordLayout layout,
      KeyGroups groups,
      @Nullable KeyLookup shared,
      KeyReducer reducer,
      Conflicts conflicts) {
    this.shared = shared;
    this.layout = layout;
    this.groups = groups;
    this.reducer = reducer;
    this.conflicts = conflicts;
    this.equality = new ValueEquality(layout.valueType());
  }

  @Override
  public boolean next(ChangeBatch changes) throws IOException {
    if (!groups.next()) {
      return false;
    }
    reserve(groups.count());
    int keys = 0;
    int pairs = 0;
    for (int start = 0, end; start < groups.count(); start = end) {
      end = groups.endOfKey(start);
      before[keys] = visibleRow(start, end, Side.BEFORE);
      after[keys] = visibleRow(start, end, Side.AFTER);
      if (before[keys] != after[keys]) {
        if (before[keys] != NONE && after[keys] != NONE) {
          olds[pairs] = before[keys];
          news[pairs++] = after[keys];
        }
        keys++;
      }
    }
    reducer.finish(groups.block());
    List<Column> values = layout.values(groups.block());
    equality.compare(values, olds, values, news, pairs, differs);
    for (int key = 0, pair = 0; key < keys; key++) {
      if (before[key] == NONE) {
        changes.choose(RowKind.INSERT, after[key]);
      } else if (after[key] == NONE) {
        changes.choose(RowKind.DELETE, before[key]);
      } else if (differs[pair++]) {
        changes.choose(RowKind.UPDATE_BEFORE, before[key]);
        changes.choose(RowKind.UPDATE_AFTER, after[key]);
      }
    }
    changes.takeChosen(values);
    return true;
  }

  @Override
  public void close() throws IOException {
    try (shared;
        groups) {
      reducer.close();
    }
  }

  private int visibleRow(int start, int end, Side side) {
    FixedColumn origins = layout.origins(groups.block());
    int[] rows = groups.rows();
    int first = rows[start];
    int last = rows[end - 1];
    // Nearly every key of a rewrite has one record on each side.
    if (end - start == 2 && (origins.intAt(first) ^ origins.intAt(last)) == Side.BOTH.bits) {
      live[0] = (origins.intAt(first) & side.bits) != 0 ? first : last;
      return reducer.visibleRow(groups.block(), live, 1);
    }
    return visibleAmongBuckets(start, end, side);
  }

  private int visibleAmongBuckets(int start, int end, Side side) {
    FixedColumn origins = layout.origins(groups.block());
    int[] rows = groups.rows();
    int visible = NONE;
    // A key that moves leaves a tombstone in its old bucket, with that bucket's sequence numbers.
    for (int bucket = origins.intAt(rows[start]) >>> SIDE_BITS, first = start; first < end; ) {
      int count = 0;
      for (int i = first; i < end; i++) {
        int origin = origins.intAt(rows[i]);
        if (origin >>> SIDE_BITS == bucket && (origin & side.bits) != 0) {
          live[count++] = rows[i];
        }
      }
      if (count > 1) {
        conflicts.onSeveralRecords();
      }
      int row = count == 0 ? NONE : reducer.visibleRow(groups.block(), live, count);
      if (row != NONE && visible != NONE) {
        throw conflicts.keyInTwoBuckets();
      }
      visible = row == NONE ? visible : row;
      first = firstOfAnotherBucket(origins, start, first + 1, end);
      bucket = first < end ? origins.intAt(rows[first]) >>> SIDE_BITS : bucket;
    }
    return visible;
  }

  /** The first record from {@code from} on whose bucket has none before it. */
  private int firstOfAnotherBucket(FixedColumn origins, int start, int from, int end) {
    int[] rows = groups.rows();
    for (int i = from; i < end; i++) {
      int earlier = start;
      while (origins.intAt(rows[earlier]) >>> SIDE_BITS != origins.intAt(rows[i]) >>> SIDE_BITS) {
        earlier++;
      }
      if (earlier == i) {
        return i;
      }
    }
    return end;
  }

  private void reserve(int records) {
    if (live.length < records) {
      int capacity = records + records / 4;
      live = new int[capacity];
      before = new int[capacity];
      after = new int[capacity];
      olds = new int[capacity];
      news = new int[capacity];
      differs = new boolean[capacity];
    }
  }
}
