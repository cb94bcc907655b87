package dev.spillway.arrow.parquet.read;

import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.StructColumn;
import java.io.IOException;
import java.util.List;
import org.apache.paimon.shade.org.apache.parquet.column.ColumnDescriptor;
import org.jspecify.annotations.Nullable;

/** Appends chosen rows of one Parquet column to its leaf, and to the nesting that it builds. */
final class LeafReader {
  private static final int ENTRY_BYTES = 8;
  private static final int WORTH_A_STEP = 256;

  final Window window;
  private final @Nullable Column target;
  private final int present;
  private final Nesting[] nesting;
  private int budgetEnd;

  /**
   * Reads into the target, or only the levels if there is none.
   *
   * @param present the definition level from which the innermost list around it has an element
   */
  LeafReader(ColumnDescriptor column, @Nullable Column target, int present, List<Nesting> nesting) {
    this.window = new Window(column);
    this.target = target;
    this.present = present;
    this.nesting = nesting.toArray(Nesting[]::new);
  }

  void start(ChunkPages pages) {
    window.start(pages);
    budgetEnd = 0;
  }

  /**
   * Goes to a row, and returns the end of the rows from it on that one {@link #read} may take. They
   * take about this many bytes at most, or are one row.
   */
  int reach(int row, long bytes) throws IOException {
    if (row < budgetEnd) {
      return budgetEnd;
    }
    window.seek(row);
    PlainValues values = window.values;
    budgetEnd = window.endRow();
    long fitting = values.areNumbers ? Window.ENTRIES : bytes / (ENTRY_BYTES + values.longest);
    if (!window.isRepeated && fitting >= WORTH_A_STEP) {
      budgetEnd = (int) Math.min(budgetEnd, row + fitting);
    } else if (fitting < window.size) {
      long taken = 0;
      int entry = window.entryOf(row);
      for (budgetEnd = row; budgetEnd < window.endRow() && taken < bytes; budgetEnd++) {
        for (int end = window.entryOf(budgetEnd + 1); entry < end; entry++) {
          int pick = window.picks[entry];
          taken += ENTRY_BYTES + (pick < 0 ? 0 : values.lengths[pick]);
        }
      }
    }
    return budgetEnd;
  }

  /** Takes a stretch of some rising rows, which are all within {@link #reach}. */
  void read(int[] rows, int from, int to, Entries scratch) throws IOException {
    int last = rows[to - 1];
    if (last - rows[from] == to - 1 - from) {
      append(window.entryOf(rows[from]), window.entryOf(last + 1), scratch);
    } else {
      int count =
          window.isRepeated
              ? gatherLists(rows, from, to, scratch)
              : gather(rows, from, to, scratch);
      int[] repetitions = window.isRepeated ? scratch.repetitions : window.repetitions;
      append(repetitions, scratch.definitions, scratch.picks, 0, count, scratch);
    }
    // The window's last row may go on in the next ones.
    while (window.isRepeated && window.endRow() == last + 1 && window.next()) {
      append(0, window.rowStarts[0], scratch);
    }
  }

  private int gather(int[] rows, int from, int to, Entries scratch) {
    int first = window.firstRow;
    int[] picks = window.picks;
    for (int i = from; i < to; i++) {
      scratch.picks[i - from] = picks[rows[i] - first];
    }
    for (int i = from; i < to && nesting.length > 0 && !window.isFull; i++) {
      scratch.definitions[i - from] = window.definitions[rows[i] - first];
    }
    return to - from;
  }

  private int gatherLists(int[] rows, int from, int to, Entries scratch) {
    int count = 0;
    for (int i = from; i < to; i++) {
      int end = window.entryOf(rows[i] + 1);
      for (int entry = window.entryOf(rows[i]); entry < end; entry++, count++) {
        scratch.repetitions[count] = window.repetitions[entry];
        scratch.definitions[count] = window.definitions[entry];
        scratch.picks[count] = window.picks[entry];
      }
    }
    return count;
  }

  private void append(int from, int to, Entries scratch) {
    append(window.repetitions, window.definitions, window.picks, from, to, scratch);
  }

  private void append(
      int[] repetitions, int[] definitions, int[] picks, int from, int to, Entries scratch) {
    for (Nesting outer : nesting) {
      if (window.isFull && !window.isRepeated) {
        ((StructColumn) outer.column()).appendRows(to - from);
      } else {
        outer.append(repetitions, definitions, from, to, scratch);
      }
    }
    if (target == null || from == to) {
      return;
    }
    PlainValues values = window.values;
    if (picks == window.picks
        && window.isInOrder()
        && target instanceof FixedColumn numbers
        && numbers.width() == values.width) {
      numbers.appendPlain(values.bytes, values.base + from * values.width, to - from);
    } else if (window.isFull || present == 0) {
      values.appendPicked(target, picks, from, to, !window.isFull);
    } else {
      // An empty or a null list has an entry, and no element.
      int count = 0;
      for (int i = from; i < to; i++) {
        scratch.perRow[count] = picks[i];
        count += (present - definitions[i] - 1) >>> 31;
      }
      values.appendPicked(target, scratch.perRow, 0, count, true);
    }
  }
}
