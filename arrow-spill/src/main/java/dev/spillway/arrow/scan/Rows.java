package dev.spillway.arrow.scan;

import java.util.BitSet;
import org.apache.paimon.deletionvectors.DeletionVector;
import org.apache.paimon.utils.RoaringBitmap32;
import org.jspecify.annotations.Nullable;

/**
 * Which of a file's rows to read.
 *
 * @param positions whether a last BIGINT column holds each row's place in the file
 */
public record Rows(
    @Nullable RoaringBitmap32 chosen, @Nullable DeletionVector deleted, boolean positions) {
  public static final Rows ALL = new Rows(null, null, false);

  public Rows only(RoaringBitmap32 some) {
    return new Rows(chosen == null ? some : RoaringBitmap32.and(chosen, some), deleted, positions);
  }

  public Rows without(@Nullable DeletionVector gone) {
    return new Rows(chosen, gone == null || gone.isEmpty() ? null : gone, positions);
  }

  public Rows withPositions() {
    return new Rows(chosen, deleted, true);
  }

  /** For a file of this many rows. Null stands for all. */
  @Nullable BitSet toBits(int count) {
    if (chosen == null && deleted == null) {
      return null;
    }
    BitSet bits = new BitSet();
    if (chosen == null) {
      bits.set(0, count);
    } else {
      chosen.iterator().forEachRemaining(bits::set);
    }
    if (deleted != null) {
      deleted.forEachDeletedPosition(position -> bits.clear((int) Math.min(position, count)));
    }
    return bits;
  }
}
