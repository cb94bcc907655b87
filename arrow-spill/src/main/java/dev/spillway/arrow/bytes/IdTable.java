package dev.spillway.arrow.bytes;

import java.util.Arrays;

/** The open-addressing table of a dictionary. A cell holds an id plus one, or zero when free. */
abstract sealed class IdTable permits LongDictionary, BytesDictionary {
  static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private static final int MIN_CELLS = 64;
  private static final int MAX_SPARSE_CELLS = 1 << 15;
  private static final int SHARED_SPARSE_CELLS = 1 << 20;

  // A sparse table makes the first probe a predictable hit. It is worth it while the table is
  // small, and while all the tables in use together are.
  final int sparseCells;
  int[] cells = new int[MIN_CELLS];
  int shift = Long.numberOfLeadingZeros(MIN_CELLS - 1);
  int size;

  IdTable(int tablesInUse) {
    this.sparseCells = Math.min(MAX_SPARSE_CELLS, SHARED_SPARSE_CELLS / tablesInUse);
  }

  public final int size() {
    return size;
  }

  public void clear() {
    if (cells.length > MIN_CELLS && cells.length > 64L * size) {
      resize(MIN_CELLS);
    } else {
      Arrays.fill(cells, 0);
    }
    size = 0;
  }

  abstract long hashOf(int id);

  /** Gives a free cell to the entry that was just stored at {@code size}, and returns its id. */
  final int occupy(int cell) {
    cells[cell] = ++size;
    if (size > cells.length >> (cells.length < sparseCells ? 3 : 1)) {
      resize(cells.length * (cells.length < sparseCells ? 4 : 2));
      for (int id = 0; id < size; id++) {
        int free = (int) (hashOf(id) >>> shift);
        while (cells[free] != 0) {
          free = (free + 1) & (cells.length - 1);
        }
        cells[free] = id + 1;
      }
    }
    return size - 1;
  }

  private void resize(int length) {
    cells = new int[length];
    shift = Long.numberOfLeadingZeros(length - 1L);
  }
}
