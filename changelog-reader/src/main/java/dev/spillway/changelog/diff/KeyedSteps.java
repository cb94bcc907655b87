package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.arrow.column.BatchSource;
import dev.spillway.arrow.merge.Diff;
import dev.spillway.arrow.merge.KeyFinder;
import dev.spillway.arrow.merge.KeyedDiff;
import dev.spillway.arrow.merge.KeyedDiff.Side;
import dev.spillway.arrow.merge.RecordMerge;
import dev.spillway.arrow.record.MergeSemantics;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.TableErrors;
import dev.spillway.changelog.cache.SplitFiles;
import dev.spillway.changelog.cache.TaskRead;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.BucketId;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.Contest;
import dev.spillway.changelog.split.FilePart;
import dev.spillway.changelog.split.KeySpan;
import dev.spillway.changelog.split.PartRun;
import dev.spillway.changelog.split.Step;
import dev.spillway.changelog.split.StepParts;
import dev.spillway.changelog.split.Visibility;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.data.InternalRow;
import org.apache.paimon.types.RowType;

/**
 * Diffs the steps of a primary-key table. The candidates are the keys of the records that go and
 * come, and each is looked up among those that both sides share.
 */
final class KeyedSteps implements Closeable {
  private final TaskRead task;
  private final SourceTable table;
  private final Comparator<InternalRow> keyOrder;
  private final Map<Boolean, RecordMerge> mergeByTotals = new HashMap<>();
  private final Map<BucketId, Integer> bucketNumbers = new HashMap<>();
  private final SplitFiles files;
  private final KeyDirectory directory;
  private final Contests contests;

  KeyedSteps(TaskRead task, ChangeSplit split) {
    this.task = task;
    this.table = task.table;
    this.keyOrder = table.keyOrder();
    RecordMerge merge = merge(split.steps().get(0));
    this.files = new SplitFiles(task, split, merge.layout());
    this.directory = new KeyDirectory(files, merge, task.memory.newShare());
    this.contests = new Contests(table, task.scope.disk());
  }

  /** {@code stepsLeft} is how many more the split has after this one. */
  Diff diff(Step step, StepParts parts, int stepsLeft) throws IOException {
    RecordMerge merge = merge(step);
    List<BatchSource> runs = new ArrayList<>();
    Contest contest = step.contest();
    if (contest != null && contests.hasTies(contest)) {
      addInReadOrder(contest.before(), Side.BEFORE, merge, runs);
      addInReadOrder(contest.after(), Side.AFTER, merge, runs);
      return merge.diff(runs, null, new Conflicts(step));
    }
    boolean more = task.scope.stream() != null || stepsLeft > 0;
    Set<String> staying = step.added().stream().map(BucketFile::name).collect(Collectors.toSet());
    for (PartRun run : PartRun.of(parts.gone(), keyOrder)) {
      var opener =
          run.byFile(
              part -> files.openChanged(part, true, more && staying.contains(part.file().name())));
      runs.add(merge.run(run.files(), opener, origin(run.bucket(), Side.BEFORE)));
    }
    for (PartRun run : PartRun.of(parts.come(), keyOrder)) {
      var opener =
          run.byFile(part -> files.openChanged(part, false, more && step.visibility().merges()));
      runs.add(merge.run(run.files(), opener, origin(run.bucket(), Side.AFTER)));
    }
    if (runs.isEmpty() || parts.shared().isEmpty()) {
      return merge.diff(runs, null, new Conflicts(step));
    }
    List<FilePart> candidates =
        Stream.concat(parts.gone().stream(), parts.come().stream()).toList();
    KeySpan span = KeySpan.of(candidates, keyOrder);
    directory.cover(parts.shared(), stepsLeft);
    Function<PartRun, KeyFinder> finders =
        run ->
            merge.finder(
                run.files(),
                run.byFile(part -> files.openShared(part, candidates, span, more)),
                origin(run.bucket(), Side.BOTH));
    boolean newestHidesOlder =
        step.visibility() == Visibility.MERGED
            && MergeSemantics.newestWins(table.store().options())
            && step.candidates().map(BucketFile::bucket).distinct().count() == 1;
    SharedRuns shared =
        new SharedRuns(
            merge.layout(), parts.shared(), finders, directory, newestHidesOlder, keyOrder);
    return merge.diff(runs, shared, new Conflicts(step));
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(files, contests));
  }

  private RecordMerge merge(Step step) {
    RowType values = table.schema().logicalRowType();
    return mergeByTotals.computeIfAbsent(
        step.visibility() == Visibility.MERGED_TOTALS,
        totals ->
            new RecordMerge(
                table.paimon(),
                values,
                MergeSemantics.ofRead(table.paimon(), values, totals),
                task.allocator));
  }

  private void addInReadOrder(
      List<BucketFile> state, Side side, RecordMerge merge, List<BatchSource> runs)
      throws IOException {
    for (List<BucketFile> bucket : Contests.byBucket(state)) {
      runs.add(merge.run(contests.inReadOrder(bucket), origin(bucket.get(0).bucket(), side)));
    }
  }

  private int origin(BucketId bucket, Side side) {
    return side.origin(bucketNumbers.computeIfAbsent(bucket, unused -> bucketNumbers.size()));
  }

  private final class Conflicts implements KeyedDiff.Conflicts {
    private final Step step;

    Conflicts(Step step) {
      this.step = step;
    }

    @Override
    public void onSeveralRecords() {
      if (!step.visibility().merges()) {
        throw TableErrors.keyShownTwice(table.name(), step.snapshot());
      }
    }

    @Override
    public RuntimeException keyInTwoBuckets() {
      return TableErrors.keyInTwoBuckets(table.name(), step.snapshot());
    }
  }
}
