package dev.spillway.changelog.diff;

import dev.spillway.arrow.Closing;
import dev.spillway.changelog.SourceTable;
import dev.spillway.changelog.cache.SplitFiles;
import dev.spillway.changelog.cache.TaskScope;
import dev.spillway.changelog.records.CommitParts;
import dev.spillway.changelog.records.FilePart;
import dev.spillway.changelog.records.KeyMerge;
import dev.spillway.changelog.records.KeySpan;
import dev.spillway.changelog.records.ReadMemory;
import dev.spillway.changelog.records.ReadMetrics;
import dev.spillway.changelog.records.SortedRun;
import dev.spillway.changelog.records.SortedRun.Side;
import dev.spillway.changelog.split.BucketFile;
import dev.spillway.changelog.split.ChangeSplit;
import dev.spillway.changelog.split.Contest;
import dev.spillway.changelog.split.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.paimon.data.InternalRow;
import org.jspecify.annotations.Nullable;

/** Diffs the steps of a primary-key table by key. */
final class KeyedDiffer implements Differ {
  private final boolean streaming;
  private final BeforeAfterMerger merger;
  private final SplitFiles files;
  private final Comparator<InternalRow> keyOrder;
  private final KeyDirectory directory;
  private final Contests ties;

  KeyedDiffer(
      SourceTable table,
      ChangeSplit split,
      TaskScope scope,
      ReadMemory memory,
      ReadMetrics metrics) {
    this.ties = new Contests(table, scope.disk());
    this.streaming = scope.stream() != null;
    this.merger = new BeforeAfterMerger(table);
    this.files = new SplitFiles(table, split, scope, memory, metrics);
    this.keyOrder = files.layout().keyOrder();
    this.directory = new KeyDirectory(files, memory.newShare());
  }

  @Override
  public @Nullable Diff diff(Step step, CommitParts parts, int stepsLeft) throws IOException {
    Contest contest = step.contest();
    if (contest != null && ties.exist(contest)) {
      return ties.diff(step, contest, merger);
    }
    if (parts.gone().isEmpty() && parts.come().isEmpty()) {
      return null;
    }
    boolean more = streaming || stepsLeft > 0;
    Set<String> staying = step.added().stream().map(BucketFile::name).collect(Collectors.toSet());
    List<SortedRun> changed = new ArrayList<>();
    changed.addAll(
        SortedRun.of(
            parts.gone(),
            Side.BEFORE,
            part -> files.openChanged(part, true, more && staying.contains(part.file().name())),
            keyOrder));
    changed.addAll(
        SortedRun.of(
            parts.come(),
            Side.AFTER,
            part -> files.openChanged(part, false, more && step.visibility().merges()),
            keyOrder));
    List<FilePart> candidates =
        Stream.concat(parts.gone().stream(), parts.come().stream()).toList();
    KeySpan span = KeySpan.of(candidates, keyOrder);
    boolean oneBucket = step.candidates().map(BucketFile::bucket).distinct().count() == 1;
    directory.cover(parts.shared(), stepsLeft);
    SharedRuns shared =
        new SharedRuns(
            parts.shared(),
            part -> files.openShared(part, span, more),
            directory,
            record -> oneBucket && merger.hidesOlder(record, step),
            keyOrder);
    return new CommitDiff(step, new KeyMerge(changed, keyOrder), shared, merger);
  }

  @Override
  public void close() throws IOException {
    Closing.all(List.of(files, ties));
  }
}
