package dev.spillway.changelog.diff;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.BytesColumn;
import dev.spillway.arrow.column.Column;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.ListColumn;
import java.util.Arrays;

/**
 * Hashes of stored bytes. They only find rows that are then compared, so lists count by size alone.
 */
final class RowHashes {
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private RowHashes() {}

  /** The hash of each row, in {@code reused} if they fit. */
  static int[] of(Batch batch, int[] reused) {
    int[] hashes = reused.length < batch.rows() ? new int[batch.rows()] : reused;
    Arrays.fill(hashes, 0, batch.rows(), 0);
    batch.columns().forEach(column -> add(column, hashes));
    return hashes;
  }

  /** Adds the first bytes of a value to a hash. */
  static int of(int hash, BytesColumn column, int row, int length) {
    int result = hash;
    for (int at = 0; at < length; at += Long.BYTES) {
      int beyond = Math.max(0, at + Long.BYTES - length);
      result = mix(result, column.word(row, at) >>> (Byte.SIZE * beyond));
    }
    return result;
  }

  private static void add(Column column, int[] hashes) {
    if (column instanceof FixedColumn numbers) {
      for (int row = 0; row < column.size(); row++) {
        hashes[row] = mix(hashes[row], column.isNull(row) ? -1 : numbers.valueAt(row));
      }
    } else if (column instanceof BytesColumn bytes) {
      for (int row = 0; row < column.size(); row++) {
        hashes[row] = of(hashes[row], bytes, row, bytes.length(row));
      }
    } else if (column instanceof ListColumn list) {
      for (int row = 0; row < column.size(); row++) {
        hashes[row] = mix(hashes[row], list.offset(row + 1) - list.offset(row));
      }
    } else {
      column.children().forEach(field -> add(field, hashes));
    }
  }

  private static int mix(int hash, long value) {
    return (int) (((value ^ (value >>> 32) ^ ((long) hash << 16)) * GOLDEN_RATIO) >>> 32);
  }
}
