package dev.spillway.changelog.diff;

import dev.spillway.changelog.records.KeyMerge;
import dev.spillway.changelog.records.SortedRun;
import dev.spillway.changelog.records.SortedRun.Side;
import dev.spillway.changelog.split.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one step changes, in key order. The candidates are the keys of the records that go
 * and come, and each is looked up among those that both sides share.
 */
final class CommitDiff implements Diff {
  private final Step step;
  private final KeyMerge candidates;
  private final SharedRuns shared;
  private final BeforeAfterMerger merger;
  private final List<SortedRun> onKey = new ArrayList<>();
  private @Nullable InternalRow before;
  private @Nullable InternalRow after;

  CommitDiff(Step step, KeyMerge candidates, SharedRuns shared, BeforeAfterMerger merger) {
    this.step = step;
    this.candidates = candidates;
    this.shared = shared;
    this.merger = merger;
  }

  @Override
  public boolean next() throws IOException {
    for (InternalRow key = candidates.next(); key != null; key = candidates.next()) {
      onKey.clear();
      candidates.addRunsOnKey(onKey);
      shared.find(key, onKey);
      merger.sort(onKey);
      before = merger.merge(onKey, Side.BEFORE, step);
      after = merger.merge(onKey, Side.AFTER, step);
      if (before == null ? after != null : (after == null || !merger.same(before, after))) {
        return true;
      }
    }
    return false;
  }

  @Override
  public @Nullable InternalRow before() {
    return before;
  }

  @Override
  public @Nullable InternalRow after() {
    return after;
  }

  @Override
  public void close() throws IOException {
    try (shared) {
      candidates.close();
    }
  }
}
