package dev.spillway.changelog.diff;

import dev.spillway.changelog.cache.SplitFiles;
import dev.spillway.changelog.records.KeySpan;
import dev.spillway.changelog.records.SortedRun;
import dev.spillway.changelog.records.SortedRun.Side;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.CommitFiles;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.utils.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one step changes, in key order. The candidates are the keys of its removed and
 * added files, and each is looked up in the files that both sides share.
 */
final class CommitDiff implements Closeable {
  /** Beyond this many open files, a reader for each takes more memory than a cached copy. */
  private static final int MANY_RUNS = 32;

  private final CommitFiles step;
  private final BeforeAfterMerger merger;
  private final Comparator<InternalRow> keyOrder;
  private final List<SortedRun> changed = new ArrayList<>();
  private final List<SortedRun> shared;
  private final PriorityQueue<SortedRun> byKey;

  /** The runs that stand on the current key. They move only once its rows have been consumed. */
  private final List<SortedRun> onKey = new ArrayList<>();

  private @Nullable InternalRow before;
  private @Nullable InternalRow after;

  /** {@code more} tells whether later steps or micro-batches will read this bucket. */
  CommitDiff(
      CommitFiles step,
      boolean more,
      SplitFiles files,
      BeforeAfterMerger merger,
      Comparator<InternalRow> keyOrder) {
    this.step = step;
    this.merger = merger;
    this.keyOrder = keyOrder;
    this.byKey =
        new PriorityQueue<>((a, b) -> keyOrder.compare(a.record().key(), b.record().key()));
    KeySpan span = KeySpan.of(step.changed(), keyOrder);
    this.shared =
        runs(step.shared(), Side.BOTH, file -> files.openShared(file, span, more || crowded()));
    shared.sort(Comparator.comparingLong(SortedRun::maxSequenceNumber).reversed());
    changed.addAll(
        runs(step.removed(), Side.BEFORE, file -> files.openChanged(file, true, crowded())));
    changed.addAll(
        runs(step.added(), Side.AFTER, file -> files.openChanged(file, false, more || crowded())));
    onKey.addAll(changed);
  }

  /** Moves to the next key whose row differs between the two sides. */
  boolean next() throws IOException {
    while (nextCandidate()) {
      merger.sort(onKey);
      before = merger.merge(onKey, Side.BEFORE, step.levelsHoldTotals());
      after = merger.merge(onKey, Side.AFTER, step.levelsHoldTotals());
      if (before == null ? after != null : (after == null || !merger.same(before, after))) {
        return true;
      }
    }
    return false;
  }

  /** The key's row before the commit, or null if it had none. */
  @Nullable InternalRow before() {
    return before;
  }

  /** The key's row after the commit, or null if it has none. */
  @Nullable InternalRow after() {
    return after;
  }

  @Override
  public void close() throws IOException {
    try {
      IOUtils.closeAll(Stream.concat(changed.stream(), shared.stream()).toList());
    } catch (Exception e) {
      throw new IOException("Cannot close the files of snapshot " + step.snapshot(), e);
    }
  }

  private boolean nextCandidate() throws IOException {
    for (int i = 0; i < onKey.size(); i++) {
      SortedRun run = onKey.get(i);
      if (run.side() != Side.BOTH && run.advance()) {
        byKey.add(run);
      }
    }
    onKey.clear();
    SortedRun first = byKey.poll();
    if (first == null) {
      return false;
    }
    InternalRow key = first.record().key();
    onKey.add(first);
    while (!byKey.isEmpty() && keyOrder.compare(byKey.element().record().key(), key) == 0) {
      onKey.add(byKey.remove());
    }
    findShared(key);
    return true;
  }

  private void findShared(InternalRow key) throws IOException {
    long oldestVisible = Long.MIN_VALUE;
    for (int i = 0; i < shared.size(); i++) {
      SortedRun run = shared.get(i);
      if (run.find(key, oldestVisible)) {
        onKey.add(run);
        if (merger.hidesOlder(run.record())) {
          oldestVisible = Math.max(oldestVisible, run.record().sequenceNumber());
        }
      }
    }
  }

  private List<SortedRun> runs(List<BucketFile> files, Side side, SortedRun.Opener opener) {
    return SortedRun.of(files, side, opener, keyOrder);
  }

  private boolean crowded() {
    return changed.size() + shared.size() > MANY_RUNS;
  }
}
