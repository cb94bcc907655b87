package dev.spillway.changelog.diff;

import dev.spillway.changelog.records.CommitParts;
import dev.spillway.changelog.split.Step;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Diffs the steps of one split, one at a time, for one family of tables. */
sealed interface Differ extends Closeable permits KeyedDiffer, AppendDiffer {
  /**
   * Starts on a step. Returns null if it turns out to have no candidate row.
   *
   * @param stepsLeft how many more the split has after it
   */
  @Nullable Diff diff(Step step, CommitParts parts, int stepsLeft) throws IOException;
}
