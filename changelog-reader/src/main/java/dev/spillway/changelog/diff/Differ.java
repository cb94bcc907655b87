package dev.spillway.changelog.diff;

import dev.spillway.changelog.records.CommitParts;
import dev.spillway.changelog.split.CommitFiles;
import java.io.Closeable;
import java.io.IOException;

/** Diffs the steps of one split, one at a time, for one family of tables. */
sealed interface Differ extends Closeable permits KeyedDiffer, AppendDiffer {
  /**
   * Starts on a step.
   *
   * @param stepsLeft how many more the split has after it
   */
  Diff diff(CommitFiles step, CommitParts parts, int stepsLeft) throws IOException;
}
