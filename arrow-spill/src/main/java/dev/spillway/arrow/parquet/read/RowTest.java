package dev.spillway.arrow.parquet.read;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;

/** A filter over the rows of the open row group, which works on their windows. */
sealed interface RowTest permits RowTest.Junction, ColumnTest {
  /** Those of the row group's rows that its statistics, dictionaries and indexes leave. */
  BitSet candidates(int rows) throws IOException;

  /**
   * Sets a verdict to 1 for each row that passes, and else to 0, from a first row on.
   *
   * @return how many rows it judged: at least one, and none beyond a window that it looked at
   */
  int test(int firstRow, int rows, byte[] verdicts) throws IOException;

  /** AND or OR. Later parts are not even decoded, once the earlier ones have decided. */
  final class Junction implements RowTest {
    private final List<RowTest> parts;
    private final boolean needsAll;
    private final byte[] partVerdicts = new byte[Window.ENTRIES];

    Junction(List<RowTest> parts, boolean needsAll) {
      this.parts = parts;
      this.needsAll = needsAll;
    }

    @Override
    public BitSet candidates(int rows) throws IOException {
      BitSet found = parts.get(0).candidates(rows);
      for (RowTest part : parts.subList(1, parts.size())) {
        if (!needsAll) {
          found.or(part.candidates(rows));
        } else if (!found.isEmpty()) {
          found.and(part.candidates(rows));
        }
      }
      return found;
    }

    @Override
    public int test(int firstRow, int rows, byte[] verdicts) throws IOException {
      int count = parts.get(0).test(firstRow, rows, verdicts);
      for (int next = 1; next < parts.size() && isOpen(verdicts, count); next++) {
        count = parts.get(next).test(firstRow, count, partVerdicts);
        if (needsAll) {
          for (int i = 0; i < count; i++) {
            verdicts[i] &= partVerdicts[i];
          }
        } else {
          for (int i = 0; i < count; i++) {
            verdicts[i] |= partVerdicts[i];
          }
        }
      }
      return count;
    }

    private boolean isOpen(byte[] verdicts, int count) {
      byte undecided = (byte) (needsAll ? 1 : 0);
      for (int i = 0; i < count; i++) {
        if (verdicts[i] == undecided) {
          return true;
        }
      }
      return false;
    }
  }
}
