package dev.spillway.arrow.file;

import dev.spillway.arrow.column.Batch;
import dev.spillway.arrow.column.FixedColumn;
import dev.spillway.arrow.column.KeyProjection;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.types.RowKind;

/** What a manifest says of a keyed file beyond its column statistics. */
record KeyedSummary(
    BinaryRow minKey, BinaryRow maxKey, long minSequence, long maxSequence, long retractions) {
  /** Of a range of a batch whose first columns are the keys, the sequence number and the kind. */
  static KeyedSummary of(Batch batch, int from, int to, KeyProjection keys, int keyCount) {
    FixedColumn sequences = (FixedColumn) batch.column(keyCount);
    FixedColumn kinds = (FixedColumn) batch.column(keyCount + 1);
    long min = Long.MAX_VALUE;
    long max = Long.MIN_VALUE;
    long retractions = 0;
    for (int row = from; row < to; row++) {
      min = Math.min(min, sequences.longAt(row));
      max = Math.max(max, sequences.longAt(row));
      retractions += RowKind.fromByteValue((byte) kinds.intAt(row)).isRetract() ? 1 : 0;
    }
    return new KeyedSummary(
        keys.apply(batch, from).copy(), keys.apply(batch, to - 1).copy(), min, max, retractions);
  }

  KeyedSummary followedBy(KeyedSummary next) {
    return new KeyedSummary(
        minKey,
        next.maxKey,
        Math.min(minSequence, next.minSequence),
        Math.max(maxSequence, next.maxSequence),
        retractions + next.retractions);
  }
}
